apiVersion: v2
name: paddock
description: Confines selected pods to the files and hosts that a settings.json allows
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.30.0-0"
