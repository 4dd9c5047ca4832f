apiVersion: v2
name: shop
description: An app with Respite beside it
version: 1.0.0
dependencies:
  - {name: respite, version: 0.1.0, repository: "file://../respite"}
