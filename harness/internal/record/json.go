package record

import (
	"encoding/json"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/gatematrix/gatematrix/harness/internal/kube"
)

// savedObject is an Object in a saved record.
type savedObject struct {
	Content    map[string]any `json:",omitempty"`
	Ref        kube.Ref
	Root       *Root       `json:",omitempty"`
	Lineage    []types.UID `json:",omitempty"`
	Born, Seen time.Time
	Gone       bool `json:",omitempty"`
}

// MarshalJSON implements json.Marshaler.
func (o Object) MarshalJSON() ([]byte, error) {
	saved := savedObject{Ref: o.Ref, Root: o.Root, Lineage: o.Lineage, Born: o.Born, Seen: o.Seen, Gone: o.Gone}
	if o.Unstructured != nil {
		saved.Content = o.Object
	}
	return json.Marshal(saved)
}

// UnmarshalJSON implements json.Unmarshaler. It reads whole numbers as int64, as Kubernetes' clients do.
func (o *Object) UnmarshalJSON(data []byte) error {
	var saved savedObject
	if err := kubejson.Unmarshal(data, &saved); err != nil {
		return err
	}
	if saved.Content != nil {
		*o = NewObject(saved.Ref, &unstructured.Unstructured{Object: saved.Content}, saved.Seen)
	}
	o.Ref, o.Root, o.Lineage, o.Born, o.Seen, o.Gone = saved.Ref, saved.Root, saved.Lineage, saved.Born, saved.Seen, saved.Gone
	return nil
}
