package config

import (
	"strconv"
	"strings"
)

// suggestion offers the key that was most likely meant, if one is close.
func suggestion(key string, keys []string) string {
	best, least := "", 3
	for _, candidate := range keys {
		a, b := strings.ToLower(key), strings.ToLower(candidate)
		d := distance(a, b)
		if len(a) > 4 && strings.HasSuffix(b, a) { // servers, for mcpServers
			d = min(d, 2)
		}
		if d < least {
			best, least = candidate, d
		}
	}
	if best == "" {
		return ""
	}
	return "; did you mean " + strconv.Quote(best) + "?"
}

// distance is the Levenshtein distance between a and b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
