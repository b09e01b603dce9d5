# From the repository's root:
#
#   go run ./cmd/mcp-gateway serve --config examples/gateway.yaml
#
# Commands run in this file's directory. Edits apply without a restart.
mcpServers:
  notes:
    command: go
    args: [run, ./servers/notes]
    env: &go # a command inherits few variables, so pass on any of Go's
      GOCACHE: ${GOCACHE:-}
      GOFLAGS: ${GOFLAGS:-}
      GOMODCACHE: ${GOMODCACHE:-}
      GOPATH: ${GOPATH:-}
      GOPROXY: ${GOPROXY:-}
  clock:
    command: go
    args: [run, ./servers/clock]
    env: *go

  # A remote server needs only its URL. The transport is found by asking it.
  #
  # tickets:
  #   url: https://tickets.example.com/mcp
  #   headers:
  #     Authorization: Bearer ${TICKETS_TOKEN}
