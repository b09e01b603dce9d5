package config

import (
	"regexp"
	"strings"
)

// A role is what a name says about its value.
type role int

const (
	unknownRole role = iota
	publicRole       // TENANT_ID, KEY_FILE: no credential, even if it is random
	hintRole         // AUTH, PASSWORD_REPLICA: a credential, unless it reads as a setting
	secretRole       // API_KEY
)

const secretWords = `(_|api|access|secret|private|license|app|auth)key|token|secret|passw(or)?d|passphrase|_(pass|pwd|pw|pat|sig|jwt|bearer)|authorization|cookie|credentials?|signature`

var (
	wordStart = lazyRegexp(`([a-z])([A-Z])|[^A-Za-z0-9]`)

	// These read a name as _lower_case_words. The first that fits decides.
	roles = []struct {
		name func() *regexp.Regexp
		role role
	}{
		{lazyRegexp(`(_session(_?id)?|sessid|_sid|_secret_id)$`), hintRole},
		{lazyRegexp(`_(public|publishable|project|space|issue|partition|sort|primary|cache|idempotency)_key$|^_+(no|use|enable|disable|skip|require|max)_`), publicRole},
		{lazyRegexp(`(` + secretWords + `)(_?\d+)?$`), secretRole},
		{lazyRegexp(`_(id|uuid|arn|sha\d*|commit|ref|digest|version|tenant|account|project|workspace|org|organization|database|bucket|` +
			`name|user|username|email|file|path|dir|host|domain|region|model|tool|type|method|algorithm|scope|address|prefix|vault|audience|issuer)s?$|sha256$`), publicRole},
		{lazyRegexp(`(` + secretWords + `)_|_auth$`), hintRole},
	}

	keyPrefix = lazyRegexp(`^([sr]k[_-]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|AIza|eyJ|hf_|ntn_|sbp_|whsec_)[\w.-]*[A-Za-z0-9]{16}[\w.-]*$`)
	keyShape  = lazyRegexp(`^[\w.~+/=|-]*[A-Za-z0-9]{10}[\w.~+/=|-]*$`)
	oneCase   = lazyRegexp(`[a-z0-9]{24}|[A-Z0-9]{24}`) // too long to read without breaks
	syllables = lazyRegexp(`[A-Z]?[a-z]+|[A-Z]+|\d+`)
)

func roleOf(name string) role {
	if name == "" {
		return unknownRole
	}
	words := "_" + strings.ToLower(wordStart().ReplaceAllString(name, "${1}_$2"))
	for _, r := range roles {
		if r.name().MatchString(words) {
			return r.role
		}
	}
	return unknownRole
}

// looksRandom tells a generated key from a name that a person chose: it is
// long, often switches between digits and cases, and is mostly not words.
func looksRandom(s string) bool {
	if len(s) < 16 || !keyShape().MatchString(s) {
		return false
	}
	var size, switches, inWords, end int
	for _, at := range syllables().FindAllStringIndex(s, -1) {
		piece := s[at[0]:at[1]]
		size += len(piece)
		if at[0] == end && end > 0 {
			switches++
		}
		vowels := 0
		for _, vowel := range "aeiouy" {
			vowels += strings.Count(strings.ToLower(piece), string(vowel))
		}
		if len(piece) > 1 && vowels*4 >= len(piece) {
			inWords += len(piece)
		}
		end = at[1]
	}
	return keyPrefix().MatchString(s) || switches >= 8 && switches*3 > size ||
		switches >= 4 && (oneCase().MatchString(s) || switches*8 >= size && inWords*3 < size*2)
}
