//go:build linux

package main

import "slices"

var tables = []table{
	{"Request | Clients | Proxy, µs | Gateway, µs | Ratio | Range | nginx, µs | nginx's ratio", each(withNginx, []scenario{
		{"Call, 64 B", 32, call, 64, flat, modern, modern},
		{"Call, 256 KB", 8, call, 256 * kb, flat, modern, modern},
		{"List of 30 tools", 8, list, 0, flat, modern, modern},
	})},
	{"Client and server" + gatewayColumns, each(againstProxy(shipped), []scenario{
		{"Modern to legacy HTTP", 32, call, 64, flat, modern, legacy},
		{"Modern to HTTP+SSE", 32, call, 64, flat, modern, legacySSE},
		{"Modern to modern stdio", 32, call, 64, flat, modern, modernStdio},
		{"Modern to legacy stdio", 32, call, 64, flat, modern, legacyStdio},
		{"Legacy to modern HTTP", 32, call, 64, flat, legacy, modern},
		{"Legacy to legacy HTTP", 32, call, 64, flat, legacy, legacy},
		{"Legacy to HTTP+SSE", 32, call, 64, flat, legacy, legacySSE},
		{"Legacy to modern stdio", 32, call, 64, flat, legacy, modernStdio},
		{"Legacy to legacy stdio", 32, call, 64, flat, legacy, legacyStdio},
		{"Modern stdio to modern HTTP", 32, call, 64, flat, modernStdio, modern},
		{"Modern stdio at both ends", 32, call, 64, flat, modernStdio, modernStdio},
		{"Legacy stdio at both ends", 32, call, 64, flat, legacyStdio, legacyStdio},
		{"Modern, streamed with progress", 32, call, 64, flat, modern, streamed},
		{"Legacy, streamed with progress", 32, call, 64, flat, legacy, legacyStreamed},
		{"TLS and HTTP/2 to the server", 32, call, 64, flat, modern, http2},
		{"OAuth token from the client", 32, call, 64, flat, oauth, modern},
		{"OAuth token to the server", 32, call, 64, flat, modern, oauth},
		{"Tracing every call", 32, call, 64, flat, traced, modern},
	})},
	{"Message" + gatewayColumns, each(againstProxy(shipped), []scenario{
		{"Text, 4 KB", 32, call, 4 * kb, flat, modern, modern},
		{"Text, 2.5 MB", 2, call, 2560 * kb, flat, modern, modern},
		{"Text, 10 MB", 2, call, 10 * mb, flat, modern, modern},
		{"JSON records, 4 KB", 32, call, 4 * kb, records, modern, modern},
		{"JSON records, 256 KB", 8, call, 256 * kb, records, modern, modern},
		{"JSON records, 10 MB", 2, call, 10 * mb, records, modern, modern},
		{"JSON 500 deep, 256 KB", 8, call, 256 * kb, deep, modern, modern},
		{"Text, 256 KB, streamed", 8, call, 256 * kb, flat, modern, streamed},
		{"Text, 256 KB, HTTP+SSE", 8, call, 256 * kb, flat, modern, legacySSE},
		{"Text, 256 KB, TLS and HTTP/2", 8, call, 256 * kb, flat, modern, http2},
		{"Text, 256 KB, stdio server", 8, call, 256 * kb, flat, modern, modernStdio},
		{"Text, 256 KB, stdio at both ends", 8, call, 256 * kb, flat, modernStdio, modernStdio},
		{"Prompt, 64 B", 32, prompt, 64, flat, modern, modern},
		{"Resource, 64 B", 32, read, 64, flat, modern, modern},
		{"Resource, 256 KB", 8, read, 256 * kb, flat, modern, modern},
	})},
	{"Store | Clients | Proxy, µs | Gateway, µs | Ratio | Range | PostgreSQL, µs", slices.Concat(
		each(onPostgres(oneReplica), []scenario{{"PostgreSQL, 64 B", 32, call, 64, flat, modern, modern}}),
		each(onPostgres(twoReplicas), []scenario{{"PostgreSQL, 64 B, relayed", 32, call, 64, flat, legacy, legacy}}),
	)},
	{"Package | Clients | Proxy, µs | Package, µs | Ratio | Range | Peak memory, MB", slices.Concat(
		each(againstProxy(own(guardedProxy)), []scenario{
			{"`egress`, 64 B", 32, call, 64, flat, modern, modern},
			{"`egress`, 256 KB", 8, call, 256 * kb, flat, modern, modern},
			{"`egress`, 64 B, TLS and HTTP/2", 32, call, 64, flat, modern, http2},
		}),
		each(againstProxy(own(relay)), []scenario{
			{"`upstream`, 64 B", 32, call, 64, flat, modern, modern},
			{"`upstream`, 256 KB", 8, call, 256 * kb, flat, modern, modern},
		}),
	)},
	{"One client | Proxy, µs | Gateway, µs | Ratio | Range", each(latencies, []scenario{
		{"Latency of a call, 64 B", 1, call, 64, flat, modern, modern},
		{"Latency of a call, 256 KB", 1, call, 256 * kb, flat, modern, modern},
		{"Latency of a list", 1, list, 0, flat, modern, modern},
	})},
	{"Load | Resident, MB | Peak, MB", []row{
		{"Memory, 32 clients", memoryOfClients},
		{"Memory, 1,000 servers of 30 tools", memoryOfServers},
		{"Memory, 10,000 idle modern streams", memoryOfStreams(modern)},
		{"Memory, 10,000 idle legacy streams", memoryOfStreams(legacy)},
	}},
	{"Work | Few servers | With few, µs | With 1,000, µs | Ratio | Range", []row{
		{"Many servers: a call", againstFew(1, 32, (*fleet).cost)},
		{"Many servers: one changes", againstFew(10, 0, (*fleet).changeCost)},
		{"Many servers: the list after a change", againstFew(10, 0, (*fleet).listCostAfterChange)},
		{"Many servers: the list, unchanged", againstFew(10, 0, (*fleet).listCost)},
	}},
	{"Servers that hang | With 1, ms | With 1,000, ms | Ratio | Range", []row{
		{"Start-up, to the first `/readyz`", startUps},
	}},
}

const gatewayColumns = " | Clients | Proxy, µs | Gateway, µs | Ratio | Range | Peak memory, MB"
