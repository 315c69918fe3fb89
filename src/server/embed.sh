#!/bin/sh
# Prints the C that embedded.h declares, for the files named.
set -eu
printf '#include "server/embedded.h"\nconst embedded embedded_files[] = {\n'
for path in "$@"; do
    printf '{"%s", (const char *)(const unsigned char[]){\n' "${path##*/}"
    od -An -v -tu1 "$path" | sed 's/[0-9][0-9]*/&,/g'
    printf '0}},\n'
done
printf '{0}};\n'
