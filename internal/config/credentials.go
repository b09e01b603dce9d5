package config

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
)

// maxNesting bounds values within values, such as a URL in JSON in an option.
const maxNesting = 6

var (
	authScheme = lazyRegexp(`(?i)^([\w-]*bearer|basic|[\w-]*token|bot|[\w-]*key|ssws|oauth) +(\S+)$`)
	// Login, path and parameters. url.Parse refuses many DSNs, such as those
	// with several hosts or with a slash in the password.
	urlPieces = lazyRegexp(`^[\w+.:-]+://(?:([^\s/:?#\[]*(?::[^\s/]*|:\d*[^\s/\d][^\s@]*)?)@)?[^\s/?#;]*([^\s?#;]*)[?#;]?(.*)`)
	// A DSN without a scheme, such as user:password@tcp(host)/db.
	userinfo = lazyRegexp(`^([^\s:/]*):([^\s/]+)@(?:\w*\(|[\w.-]*/|[\w.-]+:\d+(?:/|$))`)
	filePath = lazyRegexp(`^(~|\.\.?|[A-Za-z]:)?[/\\].*[/\\.]|^[\w./\\-]+\.(json|pem|key|p8|p12|txt|ya?ml)$`)
	pemLine  = lazyRegexp(`[A-Za-z0-9+/]{40,}`)
	// A development password such as "postgres" is also a word in results.
	plainWord = lazyRegexp(`^([A-Z]?[a-z]{0,10}|[A-Z]{0,10}|\d{0,7})$`)
	// What says how to authenticate, such as "azure-cli", "oauth2" or "3600s".
	setting = lazyRegexp(`^([A-Za-z_.,:@ -]+\d?|[\d.]+[a-z]*)$`)
)

// credentials collects the values of one server that grant access. They are
// masked in successful results, where a wrong guess changes the user's data.
type credentials []string

// add adds what is a credential in a header, variable, option or parameter.
func (c *credentials) add(name, value string, depth int) {
	value = strings.TrimSpace(value)
	depth++
	if depth > maxNesting || value == "" {
		return
	}
	role := roleOf(name)
	var tree any
	switch scheme := authScheme().FindStringSubmatch(value); {
	case (value[0] == '{' || value[0] == '[') && json.Unmarshal([]byte(value), &tree) == nil:
		c.addJSON(name, tree, depth)
	case strings.Contains(value, "-----BEGIN "):
		if strings.Contains(value, "PRIVATE KEY") {
			*c = append(*c, pemLine().FindAllString(strings.ReplaceAll(value, `\n`, "\n"), -1)...)
		}
	case scheme != nil && (role == secretRole || !setting().MatchString(scheme[2])):
		c.addSecret(scheme[2], value)
		if login, err := base64.StdEncoding.DecodeString(scheme[2]); err == nil && strings.EqualFold(scheme[1], "basic") {
			user, password, _ := strings.Cut(string(login), ":")
			c.addLogin(user, password, string(login))
		}
		c.add("", scheme[2], depth) // Token token=abc
	case urlPieces().MatchString(value):
		c.addURL(value, depth)
	case filePath().MatchString(value) && (role != secretRole || strings.ContainsAny(value, `.\_- `) || !looksRandom(value)):
		// A path is no credential, but one base64 key in 64 begins with a slash.
	case role == secretRole, role == hintRole && !setting().MatchString(value):
		c.addSecret(value, name+"="+value)
		fallthrough
	default:
		c.addPieces(name, value, depth)
	}
}

func (c *credentials) addJSON(name string, tree any, depth int) {
	switch tree := tree.(type) {
	case string:
		c.add(name, tree, depth)
	case []any:
		for _, element := range tree {
			c.addJSON(name, element, depth)
		}
	case map[string]any:
		for name, member := range tree {
			c.addJSON(name, member, depth)
		}
	}
}

// addSecret adds value, or if that would match ordinary text, its context.
func (c *credentials) addSecret(value, context string) {
	if !plainWord().MatchString(value) {
		*c = append(*c, value)
	} else if len(value) >= minSecret && value != "true" && value != "false" {
		*c = append(*c, context)
	}
}

func (c *credentials) addLogin(user, password, context string) {
	if password == user {
		*c = append(*c, context)
	} else {
		c.addSecret(password, context)
	}
	if looksRandom(user) && len(password) < 16 { // the key is the user name, not a client's ID
		*c = append(*c, user)
	}
}

func (c *credentials) addURL(value string, depth int) {
	m := urlPieces().FindStringSubmatch(value)
	if m[1] != "" {
		for _, login := range []string{m[1], unescaped(m[1])} {
			user, password, _ := strings.Cut(login, ":")
			c.addLogin(user, password, login+"@")
		}
	}
	name := ""
	for segment := range strings.SplitSeq(m[2], "/") {
		if roleOf(name) != publicRole { // not /accounts/ID
			c.add("", segment, depth)
			c.add("", unescaped(segment), depth)
		}
		name = segment
	}
	for _, pair := range strings.FieldsFunc(m[3], func(r rune) bool { return strings.ContainsRune("&;# ", r) }) {
		c.addArguments("", slices.Compact([]string{pair, unescaped(pair)}), depth)
	}
}

func unescaped(s string) string {
	plain, _ := url.PathUnescape(s)
	return cmp.Or(plain, s)
}

// addPieces looks into a list, a connection string, cookies or a command line.
func (c *credentials) addPieces(name, value string, depth int) {
	if m := userinfo().FindStringSubmatch(value); m != nil {
		c.addLogin(m[1], m[2], m[1]+":"+m[2]+"@")
	}
	if roleOf(name) != publicRole {
		name = ""
	}
	for _, separator := range []string{";", "\n", " ", "&", ","} {
		if pieces := strings.Split(value, separator); len(pieces) > 1 {
			c.addArguments(name, pieces, depth)
			return
		}
	}
	if i := strings.IndexAny(value, "=:"); i > 0 && strings.Trim(value[i:], "=") != "" {
		c.add(value[:i], strings.Trim(value[i+1:], `"'`), depth)
	} else if keyPrefix().MatchString(value) || name == "" && looksRandom(value) {
		*c = append(*c, value)
	}
}

// addArguments reads --token abc, --token=abc, TOKEN=abc and "Authorization: abc".
// An argument that nothing names goes by the name of the whole list.
func (c *credentials) addArguments(list string, args []string, depth int) {
	option := ""
	for _, arg := range args {
		arg = strings.Trim(arg, `"' `)
		if !strings.HasPrefix(arg, "--") && option != "" {
			c.add(option, arg, depth)
		}
		m := namedArgument().FindStringSubmatch(arg)
		switch {
		case m != nil && !urlPieces().MatchString(arg) && !userinfo().MatchString(arg) && strings.Trim(m[2], "=") != "":
			c.add(m[1], strings.Trim(m[2], `"'`), depth)
			if strings.Contains(arg, ";") { // the first of a connection string's pairs
				c.add(list, arg, depth)
			}
		case option == "":
			c.add(list, arg, depth)
		}
		option = ""
		if m == nil && strings.HasPrefix(arg, "-") {
			option = arg
		}
	}
}
