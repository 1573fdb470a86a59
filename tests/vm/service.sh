#!/bin/bash
# Runs in the guest that has systemd: an operator's day with the package, for test_service.py.
set -euo pipefail

trap 'journalctl --unit=brood --no-pager --output=short-monotonic' ERR

config=/etc/brood/brood.conf
profiles=/var/lib/brood

# usage: wait_for_message TEXT [TIMES]
wait_for_message() {
	until (($(journalctl --unit=brood --output=cat | grep -cF "$1") >= ${2-1})); do
		systemctl --quiet is-active brood
		sleep 0.5
	done
}

show() {
	systemctl show brood >"$1.properties"
}

# Only its own user can read the program, as with many an application.
install -d -o nobody -m 700 /srv/app
install -o nobody -m 600 -t /srv/app truth.py layers.py busy.py holding.py

dpkg --install brood_*.deb
show installed
systemd-analyze security brood >security.txt

# Naming native frames every second would keep an emulated machine busy.
printf '%s\n' "interval = 1s" "frequency = 99" "python-only = yes" \
	"metrics-file = /var/lib/brood.prom" >"$config"
systemctl reload brood
# The reload has then reached the writer too, which would make a missing folder again.
until [[ -e /var/lib/brood.prom ]]; do
	systemctl --quiet is-active brood
	sleep 0.5
done

echo "frequenzy = 1" >>"$config"
systemctl reload brood 2>/dev/null || touch reload-failed

# The daemon may add a file between the emptying and the removal.
until rm -rf "$profiles"; do sleep 0.1; done
wait_for_message "wait in memory"
date --set='2 hours ago' >/dev/null
mkdir -p /srv/root/usr
cp -a /bin /lib /lib64 /srv/root
podman --runtime=runc --events-backend=none run --name=web-1 --network=none --log-driver=none \
	--annotation=io.kubernetes.{container.name=web-1,pod.name=shop-7} \
	--volume=/usr:/usr:ro --volume=/srv/app:/app:ro --rootfs /srv/root \
	python3 -S /app/busy.py 1.5 >container.out
mkdir -m 700 "$profiles"
wait_for_message "can be written again"

date --set='5 hours' >/dev/null
sed -i '/frequenzy/d; /python-only/d; s/1s/1h/' "$config"
echo "memory = yes" >>"$config"
systemctl reload brood
wait_for_message "reloaded the settings" 2
systemd-run --quiet --wait --unit=ledger --uid=nobody --property=ProtectSystem=strict \
	--property=StandardOutput=file:/run/unit.out python3 -S /srv/app/layers.py 1

as_nobody=(systemd-run --quiet --uid=nobody)
"${as_nobody[@]}" --unit=holder --property=StandardOutput=file:/run/holder.out \
	sh -c 'sleep infinity | python3 -S /srv/app/holding.py large_array given_back pause'
"${as_nobody[@]}" --unit=hog --property=MemoryMax=48M python3 -S /srv/app/holding.py hog
wait_for_message "memory/oom-"
until grep -q ready /run/holder.out; do
	systemctl --quiet is-active holder
	sleep 0.5
done

show running
dpkg --purge brood
show purged
cp -a "$profiles" /var/lib/brood.prom /run/unit.out .
journalctl --output=json --identifier=brood >journal.json
