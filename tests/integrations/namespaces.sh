#!/bin/bash
# Runs an overlay, with TLS and tokens, across three network namespaces that only this script can
# see, and pulls one's cable. Usage: namespaces.sh NEARCAST
set -euo pipefail
declare -A hosts=([tokyo]=10.0.0.1 [london]=10.0.0.2 [paris]=10.0.0.3)
# shellcheck source=tests/integrations/sites.sh
. "$(dirname "$0")/sites.sh"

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
