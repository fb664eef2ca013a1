#!/bin/bash
# The steps of the Dockerfile, each run by chroot in a bare Debian 12 that mmdebstrap makes. That stands in for
# Docker and its image debian:12-slim. It needs root and Debian's mirror; only .ci/run runs it.
. "$(dirname "$0")/../lib/test.sh"

if [ "$EUID" -ne 0 ]; then
	echo "1..0 # SKIP chroot needs root"
	exit
fi

# inside [--userspec=USER] ROOT COMMAND...: with none of our environment, and mounts that end with it. -O0 saves time.
inside() {
	local user=0:0
	[[ $1 != --userspec=* ]] || { user=${1#*=} && shift; }
	env -i HOME=/root CFLAGS=-O0 PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin unshare --mount \
		sh -c 'mount --rbind /proc "$1/proc" && mount --rbind /dev "$1/dev" && exec chroot "--userspec=$0" "$@"' "$user" "$@"
}

# Leaves the last stage in image/, and its USER and ENTRYPOINT in files. `read` joins continued lines.
# shellcheck disable=SC2162
build() {
	local word rest root from to
	while read -u 3 word rest; do
		case $word in
		'' | '#'*) ;;
		FROM)
			[ "${rest%% *}" = debian:12-slim ]
			if [[ $rest = *' AS '* ]]; then root=${rest##* }; else root=image; fi
			cp -a bare "$root"
			;;
		COPY)
			from=$ROOT/${rest%% *} to=$root${rest##* }
			[[ ! $rest =~ ^--from=([a-z]+)\ ([^ ]+) ]] || from=${BASH_REMATCH[1]}${BASH_REMATCH[2]}
			mkdir -p "${to%/*}"
			cp -R "$from" "$to"
			;;
		RUN) inside "$root" sh -c "$rest" ;;
		USER | ENTRYPOINT) echo "$rest" >"$word" ;;
		*) echo "this test does not know $word" && return 1 ;;
		esac
	done 3<"$ROOT/scripts/deploy/Dockerfile"
}

test_expect_success 'the steps succeed, and leave no compiler in the image' '
	mmdebstrap --quiet --variant=minbase bookworm bare
	build
	test -x build/usr/bin/gcc
	test ! -e image/usr/bin/gcc
'

test_expect_success 'as its user, the entry point lands the logs and serves on its port' '
	cp -R "$ROOT/scripts/sample" image/sample
	inside "--userspec=$(<USER)" image env SCHEMA_REGISTRY_URL=/sample/registry DESTINATION=/tmp/bucket \
		kmock -t logs -- bash -e -o pipefail -c "
			pb-encode --id 1 /sample/logs.ndjson | kproduce -t logs
			$(jq -r @sh ENTRYPOINT) -e --log json --listen 127.0.0.1:0" 2>log
	zcat image/tmp/bucket/*/*/*/*.json.gz | wc -l | test_lines 6
	stat -c %u image/tmp/bucket | test_lines 65534
	test_grep "listening on 127.0.0.1:[1-9]" log
'

test_done
