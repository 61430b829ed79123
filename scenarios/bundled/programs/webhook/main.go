// Command webhook is an admission webhook that allows every request, and shows
// that it was asked by warning of it.
//
// gatematrix builds it where it runs, so it may import only the standard library.
package main

import (
	"encoding/json"
	"log"
	"net/http"
)

// review has the parts of an AdmissionReview that the webhook reads or writes.
type review struct {
	APIVersion string    `json:"apiVersion"`
	Kind       string    `json:"kind"`
	Request    *request  `json:"request,omitempty"`
	Response   *response `json:"response,omitempty"`
}

type request struct {
	UID      string `json:"uid"`
	Resource struct {
		Resource string `json:"resource"`
	} `json:"resource"`
}

type response struct {
	UID      string   `json:"uid"`
	Allowed  bool     `json:"allowed"`
	Warnings []string `json:"warnings"`
}

func main() {
	log.Fatal(http.ListenAndServeTLS(":8443", "/tls/tls.crt", "/tls/tls.key", http.HandlerFunc(admit)))
}

func admit(w http.ResponseWriter, r *http.Request) {
	var asked review
	if err := json.NewDecoder(r.Body).Decode(&asked); err != nil || asked.Request == nil {
		http.Error(w, "not an AdmissionReview", http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	answer := review{APIVersion: asked.APIVersion, Kind: asked.Kind, Response: &response{
		UID: asked.Request.UID, Allowed: true, Warnings: []string{"the webhook saw " + asked.Request.Resource.Resource},
	}}
	if err := json.NewEncoder(w).Encode(answer); err != nil {
		log.Print(err)
	}
}
