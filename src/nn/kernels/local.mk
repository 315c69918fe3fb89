libinternal_la_SOURCES += \
	%D%/dispatch.c %D%/kernels.h %D%/pack.c

# One source, compiled for each instruction set. dispatch.c chooses among them at run time.
noinst_LTLIBRARIES += libkernels_portable.la
libinternal_la_LIBADD += libkernels_portable.la
kernel_sources = \
	%D%/elements.h %D%/lattice.c %D%/lattice.h %D%/multiply.c %D%/multiply_integers.c %D%/quantise.c %D%/rows.c \
	%D%/sampling.c %D%/simd.h %D%/table.c %D%/tiles.h %D%/winograd_transforms.c
kernel_cflags = $(AM_CFLAGS) -ffp-contract=fast
libkernels_portable_la_SOURCES = $(kernel_sources)
libkernels_portable_la_CFLAGS = $(kernel_cflags)
if X86_64
x86_kernels = libkernels_avx2.la libkernels_avx2_dot.la libkernels_avx512.la libkernels_avx512_dot.la
noinst_LTLIBRARIES += $(x86_kernels)
libinternal_la_LIBADD += $(x86_kernels)
libkernels_avx2_la_SOURCES = $(kernel_sources)
libkernels_avx2_la_CFLAGS = $(kernel_cflags) -DKERNELS_AVX2 -mavx2 -mfma
libkernels_avx2_dot_la_SOURCES = %D%/multiply_integers.c
libkernels_avx2_dot_la_CFLAGS = $(libkernels_avx2_la_CFLAGS) -DKERNELS_DOT -mavxvnni
libkernels_avx512_la_SOURCES = $(kernel_sources)
libkernels_avx512_la_CFLAGS = $(kernel_cflags) -DKERNELS_AVX512 -mavx512f -mavx512bw -mfma
libkernels_avx512_dot_la_SOURCES = %D%/multiply_integers.c
libkernels_avx512_dot_la_CFLAGS = $(libkernels_avx512_la_CFLAGS) -DKERNELS_DOT -mavx512vnni
else
noinst_LTLIBRARIES += libkernels_arm_dot.la
libinternal_la_LIBADD += libkernels_arm_dot.la
libkernels_arm_dot_la_SOURCES = %D%/multiply_integers.c
libkernels_arm_dot_la_CFLAGS = $(kernel_cflags) -DKERNELS_DOT
endif
