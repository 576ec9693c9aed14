#!/bin/bash
# Installs the latest commit from a git URL and from the Debian package, deletes the checkout, and
# uses both. The two share one unoptimised build.
# Usage: packaging.sh VERSION BUILD_PACKAGE...
set -euo pipefail
version=$1
shift

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset MAKEFLAGS SANITIZE STRICT BUILD

fail() {
	echo "packaging: $*" >&2
	exit 1
}

quietly() {
	"$@" >"$scratch/log" 2>&1 || fail "$* failed: $(tail -n 40 "$scratch/log")"
}

check_runs() {
	"$1/bin/nearcast" run --repositories 2 --clients 4 --speed max --json >"$scratch/result"
	grep -Eq '"settled_violations": ?0\b' "$scratch/result" || fail "$1 left copies wrong"
}

check_completes() {
	local expected=$1
	shift
	COMP_WORDS=(nearcast "$@")
	COMP_CWORD=$#
	_nearcast nearcast "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
	[ "${COMPREPLY[*]}" = "$expected" ] || fail "\"$*\" completes to \"${COMPREPLY[*]}\""
}

# Each link of an installed page must lead to a file, and to a heading if it names one.
check_links() {
	local page=$1 links link file anchor
	links=$(grep -oP '\]\(\K(?!https?:)[^)]+' "$page") || fail "$page has no links"
	for link in $links; do
		IFS='#' read -r file anchor <<<"$link"
		file=${page%/*}/${file:-${page##*/}}
		[ -f "$file" ] || fail "$page links to $link, which is missing"
		[ -z "$anchor" ] ||
			grep -qx -- "$anchor" <(sed -En '/^#+ /{s/^#+ //; s/[^[:alnum:] -]//g; y/ /-/; s/.*/\L&/p}' "$file") ||
			fail "$page links to $link, which is no heading"
	done
}

# Runs a maintainer script as if under systemd, and compares what it asks systemd to do.
check_script() {
	local expected=$1 script=$2
	shift 2
	: >calls
	PATH="$scratch/stubs:$PATH" unshare --map-root-user --mount sh -c \
		'mount -t tmpfs none /run && mkdir -p /run/systemd/system && exec "$@"' \
		sh "scripts/$script" "$@"
	[ "$(xargs <calls)" = "$expected" ] || fail "$script $* did: $(xargs <calls)"
}

for package; do
	[[ $package =~ ^(gcc|libc6-dev|make)$ ]] || grep -Eq "^ ${package}[ ,]" debian/control ||
		fail "debian/control does not depend on $package"
done

quietly git clone "file://$PWD" "$scratch/checkout"
cd "$scratch"
DEB_BUILD_OPTIONS="noopt noautodbgsym parallel=$(nproc)" quietly make -C checkout deb
touch built
quietly make -C checkout install BUILD="build/deb/nearcast-$version/build" PREFIX="$scratch/git"
[ -z "$(find checkout -type f -newer built)" ] || fail "installing wrote to the checkout"
for package in nearcast libnearcast0 libnearcast-dev; do
	dpkg-deb --extract "checkout/build/deb/${package}_${version}_"*.deb deb
done
dpkg-deb --control "checkout/build/deb/nearcast_${version}_"*.deb scripts
rm -rf checkout

check_runs git
check_runs deb/usr

man --warnings --local-file deb/usr/share/man/man1/nearcast.1.gz >page 2>warnings
[ ! -s warnings ] || fail "the manual page has faults: $(cat warnings)"
grep -q -- '--repositories N' page || fail "the manual page lacks the options"

for page in deb/usr/share/doc/nearcast/{README,*}.md; do
	check_links "$page"
done

# shellcheck source=/dev/null
source deb/usr/share/bash-completion/completions/nearcast
check_completes subscribe sub
check_completes --tagging source --tag
check_completes 'repository source' source --tagging ''
check_completes fifo run --queue = 'fi'
check_completes max run --speed ''

[ "$(ls deb)" = usr ] || fail "the packages have files outside /usr"
grep -q '^ExecStart=/usr/bin/nearcast' deb/usr/lib/systemd/system/nearcast@.service ||
	fail "the packaged unit does not start the packaged program"
unit=git/lib/systemd/system/nearcast@.service
quietly systemd-analyze verify --man=no "$unit"
quietly systemd-analyze security --offline=true --threshold=15 "$unit"
grep -qx StartLimitIntervalSec=0 "$unit" || fail "systemd would give up on the unit"

mkdir stubs
# shellcheck disable=SC2016
printf '#!/bin/sh\necho "$*" >>calls\n' | tee stubs/systemctl >stubs/deb-systemd-invoke
chmod +x stubs/*
if unshare --map-root-user --mount true; then
	check_script '--system daemon-reload' postinst configure ''
	check_script '--system daemon-reload try-restart nearcast@*.service' postinst configure 0.1.0
	check_script '' prerm upgrade "$version"
	check_script 'stop nearcast@*.service' prerm remove
fi
echo "packaging: passed"
