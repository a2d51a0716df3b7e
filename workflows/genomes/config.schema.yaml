$schema: "https://json-schema.org/draft/2020-12/schema"
type: object
properties:
  genomes: {type: string, description: "FASTA with a genome in each record, or a folder with one in each file or set of reads."}
  parts: {type: integer, minimum: 1, maximum: 5000, default: 4, description: "Each is a job, of at most 2^30 distances."}
  max_distance: {type: number, minimum: 0, maximum: 1, description: "List the pairs within this, and make no matrix or tree."}
  outgroup: {type: array, items: {type: string}, default: []}
  threads: {type: integer, minimum: 1, default: 4, description: "For each job."}
  mem_mb: {type: integer, minimum: 100, default: 4000, description: "For each job. docs/workflows.md has sizes."}
  tree_mem_mb: {type: integer, minimum: 100, default: 2000, description: "Some 2 bytes times the genomes squared."}
required: [genomes]
additionalProperties: false
