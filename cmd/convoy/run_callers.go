package main

import (
	"regexp"
	"strings"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/runtime/server"
)

// localCallers are the callers that convoy run gives to a Station with no auth.
type localCallers struct {
	// others are the names of the callers besides local.
	others []string
	// tokens holds the tokens that have been read or generated, so that a reload keeps them.
	tokens map[v1alpha1.SecretKeyRef]string
}

// callerName is the form of a name in spec.auth.tokens.
var callerName = regexp.MustCompile(`^[a-zA-Z0-9][-_.a-zA-Z0-9]{0,62}$`)

// variablePrefix starts the name of a reference to a local caller's token. No Secret can have such a name.
const variablePrefix = "$"

func isLocalToken(ref v1alpha1.SecretKeyRef) bool { return strings.HasPrefix(ref.Name, variablePrefix) }

func (c *localCallers) auth() v1alpha1.Auth {
	token := func(name, variable string) v1alpha1.Token {
		return v1alpha1.Token{Name: name, SecretKeyRef: v1alpha1.SecretKeyRef{Name: variablePrefix + variable}}
	}
	tokens := []v1alpha1.Token{token("local", callerTokenVariable)}
	for _, name := range c.others {
		tokens = append(tokens, token(name, callerTokenVariable+"_"+strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(name))))
	}
	return v1alpha1.Auth{Tokens: tokens}
}

func (c *localCallers) check() error {
	owners := map[v1alpha1.SecretKeyRef]string{}
	for _, token := range c.auth().Tokens {
		switch owner := owners[token.SecretKeyRef]; {
		case !callerName.MatchString(token.Name):
			return usagef("--caller %q is not a valid name: use at most 63 letters, digits, hyphens, underscores and dots, and start with a letter or a digit", token.Name)
		case owner != "" || token.Name == "local" && len(owners) > 0:
			return usagef("--caller %s is too much like the name of another caller", token.Name)
		}
		owners[token.SecretKeyRef] = token.Name
	}
	return nil
}

// readTokens gets each caller's token from the function, the first time that it is called.
func (c *localCallers) readTokens(tokenFrom func(variable string) string) {
	if c.tokens != nil {
		return
	}
	c.tokens = map[v1alpha1.SecretKeyRef]string{}
	for _, token := range c.auth().Tokens {
		c.tokens[token.SecretKeyRef] = tokenFrom(strings.TrimPrefix(token.SecretKeyRef.Name, variablePrefix))
	}
}

// addTo returns secrets with the callers' tokens added.
func (c *localCallers) addTo(secrets server.Secrets) server.Secrets {
	tokens := c.tokens
	return func(ref v1alpha1.SecretKeyRef) (string, error) {
		if token, found := tokens[ref]; found {
			return token, nil
		}
		return secrets(ref)
	}
}
