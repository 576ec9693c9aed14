#!/bin/bash
# Runs an overlay, with TLS and tokens, across three network namespaces that only this script can
# see, and pulls one's cable. Usage: namespaces.sh NEARCAST
set -euo pipefail
nearcast=$1

if [ -z "${IS_ISOLATED:-}" ]; then
	isolate=(unshare --map-root-user --net --mount --pid --fork --kill-child --mount-proc)
	if ! "${isolate[@]}" true; then
		echo "namespaces: SKIPPED, as this system lets no user make namespaces" >&2
		exit 0
	fi
	# Whatever the script starts ends with its namespace of processes.
	IS_ISOLATED=1 exec timeout 60 "${isolate[@]}" "$0" "$@"
fi

mount -t tmpfs scratch /run
cd /run
declare -A hosts=([tokyo]=10.0.0.1 [london]=10.0.0.2 [paris]=10.0.0.3)
export NEARCAST_JOIN_TOKEN=j NEARCAST_PUBLISH_TOKEN=p NEARCAST_SUBSCRIBE_TOKEN=s
export NEARCAST_TLS_CA=node.pem

await() {
	local pattern=$1
	shift
	for _ in $(seq 400); do
		[[ $("$@" 2>&1) == *"$pattern"* ]] && return
		sleep 0.05
	done
	echo "namespaces: \"$*\" never showed $pattern" >&2
	tail ./*.log >&2
	exit 1
}

start_node() {
	local site=$1
	shift
	ip netns exec "$site" "$nearcast" "$@" --listen 0.0.0.0:7400 --advertise "${hosts[$site]}" \
		--tls-cert node.pem --tls-key key.pem >"$site.log" 2>&1 &
	await "ready listen" cat "$site.log"
}

ask() {
	local site=$1 token=$2
	shift 2
	NEARCAST_TOKEN=$token ip netns exec "$site" "$nearcast" "$@" --server "${hosts[$site]}:7400"
}

openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /O=overlay \
	-addext subjectAltName=IP:10.0.0.1,IP:10.0.0.2,IP:10.0.0.3 -keyout key.pem -out node.pem \
	2>openssl.log
ip link add switch up type bridge
for site in "${!hosts[@]}"; do
	ip netns add "$site"
	ip link add "$site" up master switch type veth peer name cable netns "$site"
	ip -netns "$site" address add "${hosts[$site]}/24" dev cable
	ip -netns "$site" link set cable up
	ip -netns "$site" link set lo up
done

start_node tokyo source --degree 1 --data data
ask tokyo p publish X 10
start_node london repository --join 10.0.0.1:7400 --name london --want X@0.1
start_node paris repository --join 10.0.0.1:7400 --name paris
ask london s subscribe X@0.1 >london.values 2>london-client.log &
ask paris s subscribe X@1 >paris.values 2>paris-client.log &
await 10 tail -n 1 paris.values
await '"dependents":["paris"]' ask tokyo s status --json

ip link set london down
ask tokyo p publish X 20
await 20 tail -n 1 paris.values
await NaN tail -n 1 london.values

ip link set london up
await 20 tail -n 1 london.values
echo "namespaces: passed"
