# From the root of a clone:
#
#   docker build -f deploy/Dockerfile -t mcp-gateway .
#
# The image holds the gateway alone. Servers that are commands need their runtime:
# for npx, add --build-arg BASE=node:22-slim.
ARG BASE=scratch

FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ENV CGO_ENABLED=0 GOARCH=$TARGETARCH
RUN mkdir -p /out/etc/mcp-gateway /out/usr/share/doc/mcp-gateway /empty \
 && mkdir -m 1777 /out/tmp \
 && go build -trimpath -ldflags='-s -w' -o /out/usr/local/bin/mcp-gateway ./cmd/mcp-gateway \
 && scripts/notices >/out/usr/share/doc/mcp-gateway/THIRD-PARTY-NOTICES.txt \
 && install -m 644 LICENSE /out/usr/share/doc/mcp-gateway/ \
 && install -D -m 644 /etc/ssl/certs/ca-certificates.crt /out/etc/ssl/certs/ca-certificates.crt \
 && echo 'mcpServers: {}' >/out/etc/mcp-gateway/config.yaml

FROM $BASE
COPY --from=build /out/ /
COPY --from=build --chown=65532:65532 /empty /data
USER 65532:65532
ENV HOME=/tmp \
    MCP_GATEWAY_CONFIG=/etc/mcp-gateway/config.yaml \
    MCP_GATEWAY_DATA=/data \
    MCP_GATEWAY_LISTEN=:8080 \
    MCP_GATEWAY_PRINT_KEYS=false
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=5s --start-period=1m CMD ["/usr/local/bin/mcp-gateway", "ready"]
ENTRYPOINT ["/usr/local/bin/mcp-gateway"]
CMD ["serve"]
