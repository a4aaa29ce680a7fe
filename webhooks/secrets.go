package webhooks

import (
	"context"
	"fmt"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"

	"convoy.dev/convoy/api/v1alpha1"
)

// unreadableSecrets denies each new use of a Secret that the user may not read. Without it, a
// Station would be a way to have any Secret sent to any URL.
func (v *validator) unreadableSecrets(ctx context.Context, user authenticationv1.UserInfo, c change) ([]string, error) {
	station, isStation := c.object.(*v1alpha1.Station)
	old, _ := c.old.(*v1alpha1.Station)
	if !isStation {
		return nil, nil
	}
	var denials []string
	readable := map[string]bool{}
	for _, use := range newSecretUses(&old.Spec, &station.Spec) {
		name := use.Ref.Name
		if _, asked := readable[name]; !asked {
			review := mayRead(user, station.Namespace, name)
			if err := v.cached.Create(ctx, review); err != nil {
				return nil, fmt.Errorf("asking whether %q may read Secret %q: %w", user.Username, name, err)
			}
			readable[name] = review.Status.Allowed
		}
		if !readable[name] {
			denials = append(denials, fmt.Sprintf(
				"SecretForbidden at %s: %q may not get Secret %q, and so may neither name it nor change where it is sent: "+
					"ask someone who may to make this change", use.Path, user.Username, name))
		}
	}
	return denials, nil
}

// newSecretUses leaves out what the old spec already did, so that others can still edit the rest.
func newSecretUses(old, next *v1alpha1.StationSpec) []v1alpha1.SecretUse {
	known := old.SecretUses()
	return slices.DeleteFunc(next.SecretUses(), func(use v1alpha1.SecretUse) bool {
		return slices.ContainsFunc(known, func(k v1alpha1.SecretUse) bool { return k.Ref == use.Ref && k.Purpose == use.Purpose })
	})
}

func mayRead(user authenticationv1.UserInfo, namespace, secret string) *authorizationv1.SubjectAccessReview {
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
