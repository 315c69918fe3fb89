#!/bin/sh
# Usage: fill.sh TEMPLATE PROGRAM. Prints the page, with the program's own help in place of the line @HELP@.
set -eu

as_roff() {
    sed 's/\\/\\e/g; s/-/\\-/g; s/|/|\\:/g; /^$/d; s/^        /\\\&/; s/^  \(.*\)/.TP\n\\fB\1\\fR/'
}

flags() {
    "$@" --help | sed -n '/^  --/,$p' | as_roff
}

commands() {
    "$1" --help | sed -n 's/^  \([a-z][-a-z ]*[a-z]\).*/\1/p' | while read -r command; do
        # shellcheck disable=SC2086 # a command's name may be two words
        set -- "$1" $command
        "$@" --help | sed -n '1,2p' | as_roff | sed '1s/^Usage: \(.*\)/.SS "\1"/'
        flags "$@"
    done
}

sed '/^@HELP@$/,$d' "$1"
if [ "${2##*/}" = percept ]; then commands "$2"; else flags "$2"; fi
sed '1,/^@HELP@$/d' "$1"
