$schema: "https://json-schema.org/draft/2020-12/schema"
type: object
properties:
  sample:
    type: string
    description: "It names a folder, so it has no slash. Snakemake gives braces and angle brackets a meaning."
    pattern: "^[^/\\\\{}<>]+$"
    not: {enum: [".", ".."]}
  reads: {type: string, pattern: "^[^-]"}
  mates: {type: string, pattern: "^([^-]|$)"}
required: [sample, reads]
