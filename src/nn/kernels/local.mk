libinternal_la_SOURCES += \
	%D%/dispatch.c %D%/kernels.h %D%/pack.c

# One source, compiled for each instruction set. dispatch.c chooses among them at run time.
noinst_LTLIBRARIES += libkernels_portable.la
libinternal_la_LIBADD += libkernels_portable.la
kernel_sources = \
	%D%/lattice.c %D%/lattice.h %D%/multiply.c %D%/rows.c %D%/simd.h %D%/table.c %D%/winograd_transforms.c
kernel_cflags = $(AM_CFLAGS) -ffp-contract=fast
libkernels_portable_la_SOURCES = $(kernel_sources)
libkernels_portable_la_CFLAGS = $(kernel_cflags)
if X86_64
noinst_LTLIBRARIES += libkernels_avx2.la libkernels_avx512.la
libinternal_la_LIBADD += libkernels_avx2.la libkernels_avx512.la
libkernels_avx2_la_SOURCES = $(kernel_sources)
libkernels_avx2_la_CFLAGS = $(kernel_cflags) -DKERNELS_AVX2 -mavx2 -mfma
libkernels_avx512_la_SOURCES = $(kernel_sources)
libkernels_avx512_la_CFLAGS = $(kernel_cflags) -DKERNELS_AVX512 -mavx512f -mfma
endif
