# shellcheck shell=bash
# What the sections of scripts/bench share: repeated launches, medians of ratios, and Markdown rows.
# shellcheck source=scripts/common.bash
source "$(dirname "${BASH_SOURCE[0]}")/../common.bash"
launches=${LAUNCHES:-5}

wanted() { [[ $1 =~ ${ROWS:-.} ]]; }

repeat() { for _ in $(seq "$launches"); do quietly "$@" | tee -a "${KEEP:-/dev/null}" || return; done; }

# Reads lines of "KEY VALUE", and prints "KEY MEDIAN LOWEST HIGHEST" for each key.
medians() {
  sort -k1,1n -k1,1 -k2,2g | awk '
    function finish() { if (n) print key, (value[int((n + 1) / 2)] + value[int(n / 2) + 1]) / 2, value[1], value[n] }
    NR == 1 || $1 != key { finish(); key = $1; n = 0 }
    { value[++n] = $2 }
    END { finish() }'
}

# ratios FILE 'COLUMN=TEXT...' 'COLUMN=TEXT...' prints, by size, the medians of one kind of row's time over another's.
ratios() {
  paste -d ' ' <(cells bytes p50_us "$2" <"$1") <(cells bytes p50_us "$3" <"$1") | awk '{ print $1, $2 / $4 }' | medians
}

heading() {
  printf '|' && printf ' %s |' '' "$@"
  printf '\n|---|' && printf -- '--:|%.0s' "$@"
  echo
}

# row TITLE [FROM] reads medians by size. With FROM it adds their geometric mean from that size on, and those of
# the lowest and the highest launches.
row() {
  awk -v title="$1" -v from="${2:-0}" '
    { cells = cells sprintf(" %.2f |", $2) }
    from && $1 >= from { middle += log($2); low += log($3); high += log($4); n++ }
    END {
      if (n) cells = cells sprintf(" **%.2f** (%.1f to %.1f) |", exp(middle / n), exp(low / n), exp(high / n))
      print "| " title " |" cells
    }'
}
