#!/bin/bash
# Runs three sources and a repository in network namespaces, with TLS and tokens. The plant can only
# dial out. Usage: three_sites.sh NEARCAST
set -euo pipefail
declare -A hosts=([newyork]=10.0.0.1 [london]=10.0.0.2 [plant]=10.0.0.3 [desk]=10.0.0.4)
# shellcheck source=tests/integrations/sites.sh
. "$(dirname "$0")/sites.sh"

# Answers from the plant's port go nowhere, so a caller meets silence, as it would at a NAT.
ip -netns plant rule add ipproto tcp sport 7400 to 10.0.0.1 blackhole
ip -netns plant rule add ipproto tcp sport 7400 to 10.0.0.2 blackhole
ip -netns plant rule add ipproto tcp sport 7400 to 10.0.0.4 blackhole

bytes_from_plant() {
	ip netns exec plant cat /sys/class/net/cable/statistics/tx_bytes
}

start_node newyork source --name newyork --owns us/ --data newyork
newyork=$!
start_node london source --name london --owns fx/ --join 10.0.0.1:7400 --data london
start_node plant source --name plant --owns plant/ --join 10.0.0.1:7400 --data none
start_node desk repository --join 10.0.0.1:7400 --data desk
await "reaching the source plant through another node" cat desk.log

ask desk p publish us/AAPL 100
ask desk p publish fx/EURUSD 1.25
ask desk p publish plant/T 0
ask desk p publish plant/rate 2
ask desk s subscribe 'plant/T*@1000' >plant.values 2>plant-client.log &
ask desk s subscribe '="us/AAPL"/"fx/EURUSD"*"plant/rate"' >total.values 2>total-client.log &
ask desk s subscribe us/AAPL >us.values 2>us-client.log &
await 160 tail -n 1 total.values
await 0 tail -n 1 plant.values

# To within 1,000, these changes need only twenty updates.
before=$(bytes_from_plant)
seq 20000 | sed 's|^|plant/T |' | ask plant p publish --keep
await 20000 ask plant s subscribe plant/T --count 1
sent=$(($(bytes_from_plant) - before))
echo "three sites: the plant sent $sent bytes for 20,000 changes"
[ "$sent" -lt 20000 ]

# Everybody joined through New York, and it was the plant's relay.
disown "$newyork"
kill -KILL "$newyork"
await NaN tail -n 1 us.values
ask plant p publish plant/T 50000
await 50000 tail -n 1 plant.values
if grep NaN plant.values; then
	exit 1
fi

start_node newyork source --name newyork --owns us/ --data newyork
ask plant p publish us/AAPL 101
await 101 tail -n 1 us.values

ip link set plant down
await NaN tail -n 1 plant.values
ip link set plant up
await 50000 tail -n 1 plant.values
echo "three sites: passed"
