#!/bin/bash
# Runs in the guest that has systemd: an operator's day with the package, for test_service.py.
set -euo pipefail

config=/etc/brood/brood.conf
profiles=/var/lib/brood

wait_for_message() {
	until journalctl --unit=brood --output=cat | grep -F "$1" >/dev/null; do
		systemctl --quiet is-active brood
		sleep 0.2
	done
}

show() {
	systemctl show brood >"$1.properties"
}

# Only its own user can read the program, as with many an application.
install -d -o nobody -m 700 /srv/app
install -o nobody -m 600 -t /srv/app truth.py layers.py busy.py

dpkg --install brood_*.deb
show installed
systemd-analyze security brood >security.txt

cat >>"$config" <<END
interval = 2s
frequency = 99
metrics-file = /var/lib/brood.prom
END
systemctl reload brood
wait_for_message "reloaded the settings"

echo "frequenzy = 1" >>"$config"
systemctl reload brood 2>/dev/null || touch reload-failed
sed -i /frequenzy/d "$config"

rm -r "$profiles"
wait_for_message "wait in memory"
systemd-run --quiet --wait --unit=ledger --uid=nobody --property=ProtectSystem=strict \
	--property=StandardOutput=file:/run/unit.out python3 -S /srv/app/layers.py 1
mkdir -m 700 "$profiles"
wait_for_message "can be written again"

mkdir -p /srv/root/usr
cp -a /bin /lib /lib64 /srv/root
podman --runtime=runc --events-backend=none run --name=web-1 --network=none --log-driver=none \
	--volume=/usr:/usr:ro --volume=/srv/app:/app:ro --rootfs /srv/root \
	python3 -S /app/busy.py 1.5 >container.out

for step in '2 hours ago' '5 hours'; do
	date --set="$step" >/dev/null
	python3 -S /srv/app/busy.py 1 >>stepped.out
done

show running
dpkg --purge brood
show purged
cp -a "$profiles" /var/lib/brood.prom /run/unit.out .
journalctl --output=json _COMM=brood >journal.json
