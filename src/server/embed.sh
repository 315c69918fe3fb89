#!/bin/sh
# Prints the C of one of the lists that embedded.h declares, with the files named after it.
set -eu
printf '#include "server/embedded.h"\nconst embedded %s[] = {\n' "$1"
shift
for path in "$@"; do
    printf '{"%s", (const char *)(const unsigned char[]){\n' "${path##*/}"
    od -An -v -tu1 "$path" | sed 's/  */ /g; s/[0-9][0-9]*/&,/g'
    printf '0}, %d},\n' "$(wc -c <"$path")"
done
printf '{0}};\n'
