package workload

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/sets"
)

// allContainers stands for every container that is not named.
const allContainers = "*"

// Images maps containers' names to images.
type Images map[string]string

// ParseImages reads arguments of the form CONTAINER=IMAGE.
func ParseImages(arguments []string) (Images, error) {
	images := Images{}
	for _, argument := range arguments {
		name, image, _ := strings.Cut(argument, "=")
		switch {
		case name == "" || image == "":
			return nil, fmt.Errorf("%q is not CONTAINER=IMAGE, such as web=nginx:1.29", argument)
		case strings.ContainsFunc(image, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }):
			return nil, fmt.Errorf("%q cannot name an image, as it has a space or an unusual character", image)
		case images[name] != "":
			return nil, fmt.Errorf("container %q is named twice", name)
		}
		images[name] = image
	}
	return images, nil
}

// String returns the images as arguments.
func (images Images) String() string {
	var arguments []string
	for _, name := range slices.Sorted(maps.Keys(images)) {
		arguments = append(arguments, name+"="+images[name])
	}
	return strings.Join(arguments, " ")
}

// of returns the new image of a container, or an empty one if it keeps its image.
func (images Images) of(container map[string]any) string {
	return cmp.Or(images[fmt.Sprint(container["name"])], images[allContainers])
}

// SetImages changes the images of containers and init containers. In a group, it edits the sets that have
// those containers.
func (w *Workload) SetImages(ctx context.Context, images Images, o EditOptions) (Edited, error) {
	holders, err := w.templateHolders()
	if err != nil {
		return Edited{}, err
	}
	known := sets.New[string]()
	for _, holder := range holders {
		for _, container := range containersOf(mapAt(podsSpec(holder), "template")) {
			known.Insert(fmt.Sprint(container["name"]))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(images)) {
		if name != allContainers && !known.Has(name) {
			return Edited{}, fmt.Errorf("%s has no container %q; it has: %s", w, name,
				strings.Join(sets.List(known), ", "))
		}
	}
	if err := w.checkPatchesAllow(images); err != nil {
		return Edited{}, err
	}
	return w.edit(ctx, holders, templateEdit{
		editor: imageSetter, description: "tack set image " + images.String(),
		apply: func(template map[string]any) (changed bool, _ error) {
			for _, container := range containersOf(template) {
				if image := images.of(container); image != "" && image != container["image"] {
					container["image"], changed = image, true
				}
			}
			return changed, nil
		},
	}, o)
}

// checkPatchesAllow returns an error if a subset's patch would keep its pods on another image.
func (w *Workload) checkPatchesAllow(images Images) error {
	patches := w.content().Patches
	for _, subset := range slices.Sorted(maps.Keys(patches)) {
		patch, _ := patches[subset].(map[string]any)
		for _, container := range containersOf(patch) {
			if image := images.of(container); image != "" && container["image"] != nil && container["image"] != image {
				return fmt.Errorf("nothing was changed, as the patch of subset %s sets the image of container %v; "+
					"edit the patch and the template together with kubectl", subset, container["name"])
			}
		}
	}
	return nil
}

// containersOf returns a pod template's init containers and containers, without copying them.
func containersOf(template map[string]any) (containers []map[string]any) {
	for _, field := range []string{"initContainers", "containers"} {
		list, _ := mapAt(template, "spec")[field].([]any)
		for _, item := range list {
			if container, ok := item.(map[string]any); ok {
				containers = append(containers, container)
			}
		}
	}
	return containers
}
