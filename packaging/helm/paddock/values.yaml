# Required. Build it from packaging/Containerfile.
image: ""

# The runtime handler that the nodes' containerd has for /opt/paddock/lib/paddock/runc.
handler: paddock

# Becomes /etc/paddock/paddock.json.
configuration: {}

# Each becomes /etc/paddock/policies/NAME.json, in the format of settings.json.
policies:
  default:
    permissions:
      deny: ["Read(//**/.env)"]
    sandbox:
      filesystem:
        allowWrite: [/tmp]

# Pods that are admitted only if they ask for a policy. With both selectors, both must match.
#   - policy: default
#     namespaces: [agents]
#     labels: {team: research}
bindings: []

nodeSelector:
  kubernetes.io/os: linux
tolerations: []
