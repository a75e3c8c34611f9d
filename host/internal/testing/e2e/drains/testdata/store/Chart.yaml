apiVersion: v2
name: store
description: A replicated store, with one StatefulSet in each zone
version: 1.0.0
