# The first process of the enclosure. It furnishes the new namespaces, then runs
# its arguments and, meanwhile, collects the orphans that a runtime leaves.
# shellcheck shell=bash
set -euo pipefail

if (($$ != 1)); then
	echo "init.sh would change this machine: only package enclosure may run it." >&2
	exit 1
fi

# Without -n, mount would write to the machine's /run.
mount() { command mount -n "$@"; }

mount -t proc proc /proc
mount -t sysfs -o ro sysfs /sys

# These mounts show only the enclosure's part of each hierarchy.
if [[ $HIERARCHIES == unified ]]; then
	mount -t cgroup2 cgroup2 /sys/fs/cgroup
	# A cgroup with processes cannot hand its controllers down.
	mkdir /sys/fs/cgroup/init
	echo 0 >/sys/fs/cgroup/init/cgroup.procs
	for controller in $(</sys/fs/cgroup/cgroup.controllers); do
		echo "+$controller" >/sys/fs/cgroup/cgroup.subtree_control
	done
else
	mount -t tmpfs tmpfs /sys/fs/cgroup
	for hierarchy in $HIERARCHIES; do
		path=/sys/fs/cgroup/${hierarchy#name=}
		mkdir "$path"
		mount -t cgroup -o "$hierarchy" cgroup "$path"
	done
fi

# The default places of sockets, state and logs become private.
for path in /run /var/lib /var/log; do
	mkdir -p "$DIR$path"
	mount --bind "$DIR$path" "$path"
done
mkdir "$DIR/tmp" "$DIR/sysctl"
mount --bind /dev/null /dev/kmsg

# A kubelet insists on these settings, which belong to the whole machine. It is
# shown files that say so instead.
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
	kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
	key=${setting%=*}
	echo "${setting#*=}" >"$DIR/sysctl/${key##*/}"
	mount --bind "$DIR/sysctl/${key##*/}" "/proc/sys/$key"
done

# The mounts are cut off from the machine's, so they share only with containers.
mount --make-rshared /

echo "$NAME" >/proc/sys/kernel/hostname
ip link set lo up

export TMPDIR=$DIR/tmp
unset DIR NAME CGROUPS HIERARCHIES
"$@" &
wait "$!"
