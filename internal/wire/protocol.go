package wire

import "slices"

// Protocol revisions. Their names are dates, so they compare as strings.
const (
	Modern       = "2026-07-28" // no handshake, sessions or server requests
	LatestLegacy = "2025-11-25"
	LastBatching = "2025-03-26" // also assumed when a request names none
)

// Versions lists the revisions that are spoken here, newest first.
var Versions = []string{Modern, LatestLegacy, "2025-06-18", LastBatching, "2024-11-05"}

// IsLegacy reports whether version is a known revision with a handshake.
func IsLegacy(version string) bool { return version < Modern && slices.Contains(Versions, version) }

// Keys of _meta.
const (
	MetaVersion        = "io.modelcontextprotocol/protocolVersion"
	MetaCapabilities   = "io.modelcontextprotocol/clientCapabilities"
	MetaClientInfo     = "io.modelcontextprotocol/clientInfo"
	MetaLogLevel       = "io.modelcontextprotocol/logLevel"
	MetaServerInfo     = "io.modelcontextprotocol/serverInfo"
	MetaSubscriptionID = "io.modelcontextprotocol/subscriptionId"
	MetaProgressToken  = "progressToken"
)

// Extensions that the gateway carries.
const (
	ExtensionTasks = "io.modelcontextprotocol/tasks"
	ExtensionApps  = "io.modelcontextprotocol/ui"
)

var logLevels = []string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}

// Severity ranks a log level from 0 for debug upwards, and is -1 for any other text.
func Severity(level string) int { return slices.Index(logLevels, level) }

// A Kind is one of the four things that a server lists.
type Kind int

// The kinds of list.
const (
	Tools Kind = iota
	Prompts
	Resources
	Templates
)

// KindNames holds the words that the protocol uses for a Kind.
type KindNames struct {
	Method     string // the request that lists them
	Field      string // the array in its result
	Key        string // the member that identifies one
	Capability string // what a server declares to offer them
	Changed    string // the notification that the list changed
	Filter     string // how subscriptions/listen asks for that notification
}

// Kinds is indexed by Kind.
var Kinds = [...]KindNames{
	Tools:     {"tools/list", "tools", "name", "tools", "notifications/tools/list_changed", "toolsListChanged"},
	Prompts:   {"prompts/list", "prompts", "name", "prompts", "notifications/prompts/list_changed", "promptsListChanged"},
	Resources: {"resources/list", "resources", "uri", "resources", "notifications/resources/list_changed", "resourcesListChanged"},
	Templates: {"resources/templates/list", "resourceTemplates", "uriTemplate", "resources", "notifications/resources/list_changed", "resourcesListChanged"},
}

// ListedBy returns the kind that a method lists.
func ListedBy(method string) (Kind, bool) {
	i := slices.IndexFunc(Kinds[:], func(k KindNames) bool { return k.Method == method })
	return Kind(i), i >= 0
}

// AnnouncesChange reports whether a notification says that a list has changed.
func AnnouncesChange(method string) bool {
	return slices.ContainsFunc(Kinds[:], func(k KindNames) bool { return k.Changed == method })
}

// MethodUpdated is the notification that a subscribed resource has changed.
const MethodUpdated = "notifications/resources/updated"

// TextContent returns a content block that holds text.
func TextContent(text string) Value {
	return Object{}.With("type", String("text")).With("text", String(text)).JSON()
}

// HasRounds reports whether a method's result can be input_required.
func HasRounds(method string) bool {
	return method == "tools/call" || method == "prompts/get" || method == "resources/read"
}
