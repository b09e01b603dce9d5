apiVersion: v1
kind: ConfigMap
metadata:
  name: mcp-gateway
data:
  # Running pods follow edits, once the kubelet has passed them on.
  config.yaml: |
    mcpServers: {}
    # A server inside the cluster has a private address, so it also needs an entry in egress.allow.

    limits:
      memory: 1GiB # a third of the container's limit, which leaves room for garbage

    # The Service's names. The public URL's host needs no entry.
    allowed_hosts:
      - mcp-gateway
      - mcp-gateway.${POD_NAMESPACE}
      - mcp-gateway.${POD_NAMESPACE}.svc
      - mcp-gateway.${POD_NAMESPACE}.svc.cluster.local
