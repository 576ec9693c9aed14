#!/bin/bash
# Sends the same prices over the same thin link in three ways, on real processes, and prints how
# often the copies were wrong. Usage: demo.sh NEARCAST [SECONDS]
set -euo pipefail
nearcast=$1 seconds=${2:-12} items=50 sites=20 kbit=64
folder=$(mktemp -d)

# Jobs in the background do not hear Ctrl-C. A run that is stopped ends its own nodes.
clean_up() {
	jobs -rp | xargs -r kill
	wait
	rm -r "$folder"
}
trap clean_up EXIT

# Its arguments are the name of its output, and options for `run`.
replay() {
	"$nearcast" run "$folder/prices.csv" --scenario "$folder" --speed 1 --send-cost 0s "${@:2}" \
		>"$folder/$1" 2>&1 &
	runs[$1]=$!
}

show() {
	wait "${runs[$1]}" || { cat "$folder/$1" >&2 && exit 1; }
	awk -v way="$2" '$1 == "fidelity_loss_percent" { printf "  %5.1f%%  %s\n", $2, way }' "$folder/$1"
}

"$nearcast" trace --generate --items $items --rate 4 --duration "${seconds}s" >"$folder/prices.csv"
"$nearcast" simulate "$folder/prices.csv" --save-scenario "$folder" --repositories $sites \
	--mean-delay 5ms --interest 100 --stringent 100 --tolerance-scale 0.5 &>/dev/null
printf 'node,rate\nsource,%skbit\n' $kbit >"$folder/uplinks.csv"

cat <<END
One source sends $items made-up prices to $sites sites, all through one thin link of $kbit kbit/s.
The sites are about 5 ms from each other, and the links between them have no limit.
Each site wants every price to within a tolerance of its own, from half a cent to 5 cents.
Measuring three ways to do that takes about half a minute...

END

# The source feeds every site itself, in order, and never gives up on a late value.
direct=(--layout levels --cooperation full --queue fifo --stale-after 1m)
declare -A runs
replay plain "${direct[@]}" --every-change
replay filtered "${direct[@]}"
replay nearcast

echo "Share of the time in which a site's price was outside its tolerance:"
show plain "plain pub/sub*: every change queues for the link, once for each site"
show filtered "with a filter*: only the changes that a site needs, still once for each site"
show nearcast "nearcast: only those changes, and the sites pass them on to each other"

cat <<END

* A stand-in: nearcast's own nodes, set to work that way. docs/performance.md has real brokers.
Each row is $((sites + 1)) processes on this machine, for $seconds s. The source keeps to the link's rate by itself.
This set-up suits nearcast. Passing prices on gains less if the sites' links are thin too, and
nothing if no link is full: see "When cooperation helps" in docs/running.md.
END
