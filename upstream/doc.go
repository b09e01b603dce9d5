// Package upstream is a client for any MCP server, whichever transport and
// protocol revision it speaks.
//
// [Connect] finds out what that is. For a URL it tries modern Streamable HTTP,
// legacy Streamable HTTP and the older HTTP+SSE, in that order; for a command,
// the modern and then the legacy protocol over stdio. It moves on only when a
// server turns down the shape of a request, so a rejected key or a blocked host
// is reported as just that. [Conn.Protocol] says what worked.
//
// The resulting [Conn] behaves the same for every server. It has typed helpers
// such as [Conn.CallTool], and [Conn.Call] for proxies, which keeps every value
// as the bytes that were sent. It reconnects when a session or process is lost,
// and never resends a request that may have run.
//
// URLs are guarded by package egress unless [Options.Client] says otherwise.
// An error from this package is the server's own [*Error], the error of a
// cancelled context, or a *failure.Failure. The server's credentials are masked
// in all of them.
package upstream
