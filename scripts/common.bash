# shellcheck shell=bash
# What the scripts that check and measure fabmark share. $scratch is a folder that is removed at the end.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
  echo "FAILED: $1" >&2
  exit 1
}

# Runs a command, and shows its standard error only if it fails.
quietly() { "$@" 2>"$scratch/err" </dev/null || { cat "$scratch/err" >&2 && return 1; }; }

# Runs a command, keeps all its output in $scratch/log, and shows that only if it fails.
silently() { "$@" >"$scratch/log" 2>&1 || { cat "$scratch/log" >&2 && return 1; }; }

# cells COLUMN... [COLUMN=TEXT...] reads fabmark's CSV, and prints those columns of the rows that have those texts,
# with blanks between them, or with $SEPARATOR. Quoted cells come out empty.
cells() {
  sed 's/"[^"]*"//g' | awk -F, -v arguments="$*" -v separator="${SEPARATOR:- }" '
    $1 == "schema" { for (i = 1; i <= NF; i++) column[$i] = i; next }
    {
      line = ""
      count = split(arguments, each, " ")
      for (i = 1; i <= count; i++) {
        if (split(each[i], part, "=") == 1) line = line (i > 1 ? separator : "") $column[part[1]]
        else if ($column[part[1]] != part[2]) next
      }
      print line
    }'
}
