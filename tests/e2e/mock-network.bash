# A small internet of real servers, in a network namespace behind a veth pair. Needs root.
# start_mock_network mounts over /etc/resolv.conf, so use it in the guest or under `unshare -mn`.
#
#   api.example.test, tenant.example.test   $MOCK_SHARED_V4 and _V6, one server for both names
#   a.b.internal.test                       $MOCK_INTERNAL_V4 and _V6
#   unlisted.example.test                   $MOCK_UNLISTED_V4 and _V6
#
# Each address serves HTTP on ports 80 and 8080 and HTTPS on 443, and answers "hello from HOST".
# Queries are logged in $MOCK/dns.log, and requests in $MOCK/web.log.

export MOCK=/run/mock-network MOCK_CA=/etc/ssl/certs/paddock-mock.crt
export MOCK_HOST_V4=198.51.100.1 MOCK_HOST_V6=2001:db8:7::1
export MOCK_SHARED_V4=198.51.100.10 MOCK_SHARED_V6=2001:db8:7::10
export MOCK_INTERNAL_V4=198.51.100.11 MOCK_INTERNAL_V6=2001:db8:7::11
export MOCK_DNS_V4=198.51.100.53 MOCK_DNS_V6=2001:db8:7::53
export MOCK_UNLISTED_V4=198.51.100.66 MOCK_UNLISTED_V6=2001:db8:7::66

in_mock_network() {
	nsenter --net="$MOCK/netns" "$@" </dev/null 3>&-
}

# Neighbour probes need link-local addresses. Generated ones would not be usable for a second.
make_mock_link() {
	local last
	: >"$MOCK/netns"
	unshare --net="$MOCK/netns" true
	ip -batch - <<-EOF
		link add mock0 type veth peer name mock1 netns $MOCK/netns
		address add $MOCK_HOST_V4/24 dev mock0
		address add $MOCK_HOST_V6/64 dev mock0 nodad
		address add fe80::a/64 dev mock0 nodad
		link set mock0 addrgenmode none
		link set mock0 up
		link set lo up
	EOF
	for last in 10 11 12 13 53 66; do
		echo "address add 198.51.100.$last/24 dev mock1"
		echo "address add 2001:db8:7::$last/64 dev mock1 nodad"
	done >"$MOCK/addresses"
	echo "address add fe80::b/64 dev mock1 nodad" >>"$MOCK/addresses"
	printf 'link set %s\n' "mock1 addrgenmode none" "mock1 up" "lo up" >>"$MOCK/addresses"
	in_mock_network ip -batch "$MOCK/addresses"
}

# Usage: start_mock_dns [DNSMASQ_OPTION]...
start_mock_dns() {
	in_mock_network dnsmasq --conf-file=/dev/null --no-resolv --no-hosts --user=root \
		--pid-file="$MOCK/dns.pid" --log-queries --log-facility="$MOCK/dns.log" \
		--local=/#/ --local-ttl=1 \
		--host-record="api.example.test,tenant.example.test,$MOCK_SHARED_V4,$MOCK_SHARED_V6" \
		--host-record="a.b.internal.test,$MOCK_INTERNAL_V4,$MOCK_INTERNAL_V6" \
		--host-record="unlisted.example.test,$MOCK_UNLISTED_V4,$MOCK_UNLISTED_V6" "$@"
	echo "nameserver $MOCK_DNS_V4" >"$MOCK/resolv.conf"
	mount --bind "$MOCK/resolv.conf" /etc/resolv.conf
}

start_mock_web() {
	local names='DNS:*.example.test,DNS:*.internal.test,DNS:a.b.internal.test'
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=mock \
		-addext "subjectAltName=$names,IP:$MOCK_UNLISTED_V4,IP:$MOCK_UNLISTED_V6" \
		-keyout "$MOCK/web.key" -out "$MOCK_CA" 2>/dev/null
	mkdir "$MOCK/files"
	cat >"$MOCK/nginx.conf" <<-EOF
		user root;
		pid $MOCK/web.pid;
		events {}
		http {
			log_format brief '\$host \$request_uri \$status';
			access_log $MOCK/web.log brief;
			client_body_temp_path $MOCK/body;
			ssl_certificate $MOCK_CA;
			ssl_certificate_key $MOCK/web.key;
			server {
				listen [::]:80 ipv6only=off;
				listen [::]:8080 ipv6only=off;
				listen [::]:443 ipv6only=off ssl;
				location /files/ { root $MOCK; }
				location / { return 200 'hello from \$host\n'; }
			}
		}
	EOF
	in_mock_network nginx -e "$MOCK/web-errors.log" -c "$MOCK/nginx.conf"
}

# Usage: start_mock_network [DNSMASQ_OPTION]...
start_mock_network() {
	mkdir -p "$MOCK" "${MOCK_CA%/*}"
	make_mock_link
	start_mock_dns "$@"
	start_mock_web
	export CURL_CA_BUNDLE=$MOCK_CA SSL_CERT_FILE=$MOCK_CA GIT_SSL_CAINFO=$MOCK_CA
	export NODE_EXTRA_CA_CERTS=$MOCK_CA
}

# Also ends any further server that has left a $MOCK/NAME.pid.
stop_mock_network() {
	local file
	for file in "$MOCK"/*.pid; do
		[[ ! -s $file ]] || kill "$(<"$file")" || true
	done
	ip link delete mock0
	umount --lazy /etc/resolv.conf "$MOCK/netns"
	rm -rf "$MOCK" "$MOCK_CA"
}
