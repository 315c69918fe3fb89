#!/bin/sh
# Prints the C that embedded.h declares, for the files named.
set -eu
printf '#include "server/embedded.h"\n#include <string.h>\nconst char *embedded_file(const char *name)\n{\n'
for path in "$@"; do
    printf 'if (strcmp(name, "%s") == 0) {\nstatic const unsigned char bytes[] = {\n' "${path##*/}"
    od -An -v -tu1 "$path" | sed 's/[0-9][0-9]*/&,/g'
    printf '0};\nreturn (const char *)bytes;\n}\n'
done
printf 'return NULL;\n}\n'
