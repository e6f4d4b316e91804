# A cluster of one node in the guest: the control plane, a kubelet, and containerd as the manual sets it up.

load ../fleet/helpers
load ../fleet/api-server

export PAUSE=2 # Each kubectl takes a second under emulation.

start_containerd() {
	fresh_tmpfs /etc/cni/net.d
	echo '{"cniVersion": "0.4.0", "name": "pods", "plugins": [{"type": "bridge", "isDefaultGateway": true,
		"ipam": {"type": "host-local", "subnet": "10.88.0.0/24"}}]}' >/etc/cni/net.d/pods.conflist
	{
		cat <<-'EOF'
			version = 2
			root = "/scratch/containerd"
			[plugins."io.containerd.grpc.v1.cri"]
			sandbox_image = "images.test/tiny:1"
			cni = {bin_dir = "/usr/lib/cni"}
			[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
			runtime_type = "io.containerd.runc.v2"
			options = {SystemdCgroup = true}
		EOF
		sed -n '/^...toml$/,/^...$/{//!p}' "$REPOSITORY/docs/containers.md"
	} >/scratch/containerd.toml
	start_server containerd --config /scratch/containerd.toml
	eventually ctr --namespace k8s.io images import "$BUILD/images/paddock.tar"
	ctr --namespace k8s.io images import "$BUILD/images/tiny.tar"
}

start_kubelet() {
	fresh_tmpfs /var/lib/kubelet
	cat >/scratch/kubelet.yaml <<-EOF
		apiVersion: kubelet.config.k8s.io/v1beta1
		kind: KubeletConfiguration
		authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
		authorization: {mode: AlwaysAllow}
		cgroupDriver: systemd
		clusterDNS: [$MOCK_DNS_V4]
		clusterDomain: internal.test
		evictionHard: {memory.available: 10Mi}
		imageGCHighThresholdPercent: 100
		localStorageCapacityIsolation: false
		makeIPTablesUtilChains: false
		syncFrequency: 10s
	EOF
	start_server kubelet --config /scratch/kubelet.yaml --kubeconfig "$KUBECONFIG" \
		--hostname-override node --node-ip "$MOCK_HOST_V4"
}

start_cluster() {
	local controlling
	install_engines
	export PATH=/opt/paddock/bin:$KUBERNETES:$PATH
	mount --make-rshared /
	start_mock_network --host-record="db.default.svc.internal.test,$MOCK_INTERNAL_V4"
	in_mock_network ip route add default via "$MOCK_HOST_V4"
	start_containerd
	start_api_server
	controlling=(--kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0)
	start_server kube-controller-manager "${controlling[@]}" --controllers daemonset,nodelifecycle
	start_server kube-scheduler "${controlling[@]}"
	start_kubelet
	eventually kubectl wait --for condition=Ready node/node
}

stop_cluster() {
	cp "$BATS_FILE_TMPDIR"/*.log /out
	cp -r /var/log/pods /out
	stop_servers
	stop_mock_network
}
