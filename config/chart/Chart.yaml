apiVersion: v2
name: convoy
description: An operator that makes AI agents follow a procedure
type: application
version: 0.1.0
kubeVersion: ">=1.31.0-0"
