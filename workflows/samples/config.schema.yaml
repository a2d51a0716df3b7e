$schema: "https://json-schema.org/draft/2020-12/schema"
type: object
properties:
  samples: {type: string, description: "TSV with the columns sample, reads and, for pairs, mates."}
  reference: {type: string, description: "What the reads are aligned to."}
  genomes: {type: string, description: "What they are scored against: FASTA or a folder."}
  tree: {type: string, description: "Newick over those genomes. Without it, nothing is placed."}
  taxonomy: {type: string}
  mode: {enum: [fast, sensitive, exact], default: fast}
  threads: {type: integer, minimum: 1, default: 4, description: "For each job."}
  mem_mb: {type: integer, minimum: 100, default: 4000, description: "For each job. docs/workflows.md has sizes."}
required: [samples, reference, genomes]
additionalProperties: false
