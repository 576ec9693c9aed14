# shellcheck shell=bash
# What the tests in network namespaces share. The script that reads this gets namespaces that only
# it can see, a scratch folder, tokens and a certificate. It must set `hosts` first.
: "${hosts[*]:?}"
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
cd /run || exit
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

add_site() {
	ip netns add "$1"
	ip link add "$1" up master switch type veth peer name cable netns "$1"
	ip -netns "$1" address add "${hosts[$1]}/24" dev cable
	ip -netns "$1" link set cable up
	ip -netns "$1" link set lo up
}

names=$(printf 'IP:%s,' "${hosts[@]}")
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /O=overlay \
	-addext "subjectAltName=${names%,}" -keyout key.pem -out node.pem 2>openssl.log
ip link add switch up type bridge
for site in "${!hosts[@]}"; do
	add_site "$site"
done
