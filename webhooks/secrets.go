package webhooks

import (
	"context"
	"fmt"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/webhooks/verdict"
)

// unreadableSecrets returns a denial for each new use of a Secret that the user may not read.
// Without this check, a user could write a Station that sends any Secret to any URL.
func (v *validator) unreadableSecrets(ctx context.Context, user authenticationv1.UserInfo, c verdict.Change) ([]string, error) {
	station, isStation := c.Object.(*v1alpha1.Station)
	old, _ := c.Old.(*v1alpha1.Station)
	if !isStation {
		return nil, nil
	}
	var denials []string
	readable := map[string]bool{}
	for _, use := range newSecretUses(&old.Spec, &station.Spec) {
		name := use.Ref.Name
		if _, checked := readable[name]; !checked {
			review := secretAccessReview(user, station.Namespace, name)
			if err := v.cached.Create(ctx, review); err != nil {
				return nil, fmt.Errorf("checking whether %q may read Secret %q: %w", user.Username, name, err)
			}
			readable[name] = review.Status.Allowed
		}
		if !readable[name] {
			denials = append(denials, fmt.Sprintf(
				"SecretForbidden at %s: %q may not get Secret %q, and so may neither refer to it nor change where it is sent: "+
					"ask someone who can read that Secret to make this change", use.Path, user.Username, name))
		}
	}
	return denials, nil
}

// newSecretUses returns the uses that the old spec did not have, so that a user who cannot read a
// Secret can still edit the rest of the Station.
func newSecretUses(old, next *v1alpha1.StationSpec) []v1alpha1.SecretUse {
	known := old.SecretUses()
	return slices.DeleteFunc(next.SecretUses(), func(use v1alpha1.SecretUse) bool {
		return slices.ContainsFunc(known, func(k v1alpha1.SecretUse) bool { return k.Ref == use.Ref && k.Purpose == use.Purpose })
	})
}

func secretAccessReview(user authenticationv1.UserInfo, namespace, secret string) *authorizationv1.SubjectAccessReview {
	extra := map[string]authorizationv1.ExtraValue{}
	for key, values := range user.Extra {
		extra[key] = authorizationv1.ExtraValue(values)
	}
	return &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: user.Username, UID: user.UID, Groups: user.Groups, Extra: extra,
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: "get", Version: "v1", Resource: "secrets", Namespace: namespace, Name: secret,
		},
	}}
}
