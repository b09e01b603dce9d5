package egress

import "net/netip"

// A rule is a range of addresses and the reason to refuse them.
type rule struct {
	prefix netip.Prefix
	reason string
}

var cidr = netip.MustParsePrefix

// forbidden ranges hold the services that give a machine its cloud
// credentials. No allow entry admits them.
var forbidden = []rule{
	{cidr("169.254.0.0/16"), "link-local and cloud metadata, RFC 3927"},
	{cidr("fe80::/10"), "link-local, RFC 4291"},
	{cidr("100.100.100.200/32"), "cloud metadata, Alibaba Cloud"},
	{cidr("168.63.129.16/32"), "cloud metadata, Azure"},
	{cidr("192.0.0.192/32"), "cloud metadata, Oracle Cloud"},
	{cidr("fd00:42::42/128"), "cloud metadata, Scaleway"},
	{cidr("fd00:c1::a9fe:a9fe/128"), "cloud metadata, Oracle Cloud"},
	{cidr("fd00:ec2::23/128"), "cloud metadata, AWS"},
	{cidr("fd00:ec2::254/128"), "cloud metadata, AWS"},
	{cidr("fd00:a9fe:a9fe::1/128"), "cloud metadata, Linode"},
	{cidr("fd20:ce::254/128"), "cloud metadata, Google Cloud"},
}

// nonPublic is the rest of what is not globally reachable unicast, after the
// IANA special-purpose address registries (RFC 6890). The first match decides.
var nonPublic = []rule{
	{cidr("0.0.0.0/8"), "this network, RFC 791"},
	{cidr("10.0.0.0/8"), "private, RFC 1918"},
	{cidr("100.64.0.0/10"), "shared address space, RFC 6598"},
	{cidr("127.0.0.0/8"), "loopback, RFC 1122"},
	{cidr("172.16.0.0/12"), "private, RFC 1918"},
	{cidr("192.0.0.0/24"), "IETF protocol assignments, RFC 6890"},
	{cidr("192.0.2.0/24"), "documentation, RFC 5737"},
	{cidr("192.88.99.0/24"), "6to4 relay anycast, RFC 7526"},
	{cidr("192.168.0.0/16"), "private, RFC 1918"},
	{cidr("198.18.0.0/15"), "benchmarking, RFC 2544"},
	{cidr("198.51.100.0/24"), "documentation, RFC 5737"},
	{cidr("203.0.113.0/24"), "documentation, RFC 5737"},
	{cidr("224.0.0.0/4"), "multicast, RFC 5771"},
	{cidr("240.0.0.0/4"), "reserved, RFC 1112"},

	{cidr("::/128"), "unspecified, RFC 4291"},
	{cidr("::1/128"), "loopback, RFC 4291"},
	{compatible, "IPv4-compatible, RFC 4291"},
	{siit, "SIIT, RFC 2765"},
	{localNAT64, "local-use NAT64, RFC 8215"},
	{cidr("100::/64"), "discard-only, RFC 6666"},
	{teredo, "Teredo, RFC 4380"},
	{cidr("2001::/23"), "IETF protocol assignments, RFC 2928"},
	{cidr("2001:db8::/32"), "documentation, RFC 3849"},
	{cidr("3fff::/20"), "documentation, RFC 9637"},
	{cidr("fc00::/7"), "unique local, RFC 4193"},
	{cidr("fec0::/10"), "site-local, RFC 3879"},
	{cidr("ff00::/8"), "multicast, RFC 4291"},

	// All that lies outside 2000::/3.
	{cidr("::/3"), "not global unicast, RFC 4291"},
	{cidr("4000::/2"), "not global unicast, RFC 4291"},
	{cidr("8000::/1"), "not global unicast, RFC 4291"},
}

// IPv6 ranges whose addresses carry an IPv4 address.
var (
	mapped     = cidr("::ffff:0:0/96")
	nat64      = cidr("64:ff9b::/96")
	sixToFour  = cidr("2002::/16")
	compatible = cidr("::/96")
	siit       = cidr("::ffff:0:0:0/96")
	localNAT64 = cidr("64:ff9b:1::/48")
	teredo     = cidr("2001::/32")
)

// reservedNames are domains that never lead to the public internet.
var reservedNames = map[string]string{
	"localhost": "loopback name, RFC 6761",
	"local":     "multicast DNS name, RFC 6762",
	"home.arpa": "home network name, RFC 8375",
	"internal":  "private-use name under .internal",
}

// metadataNames are refused unresolved, and no allow entry admits them.
var metadataNames = []string{"metadata.google.internal", "metadata.goog"}
