$schema: "https://json-schema.org/draft/2020-12/schema"
type: object
properties:
  genome: {type: string}
  chromosomes:
    type: array
    items: {type: string, pattern: "^[^/<>{}]+$"}
    minItems: 1
    uniqueItems: true
    description: "Each is a job. Quote names that are numbers."
  annotation: {type: string, description: "GFF3, GTF or GenBank. Without it, genes are predicted."}
  model: {type: string, description: "arabidopsis, rice or a trained gene model."}
  patterns: {type: string}
  effects: {type: string, description: "A table with the columns gene and effects."}
  plots: {type: string, description: "A table with a row for each record of a line."}
  id: {type: string, description: "Its column of lines, if that is not the first."}
  environment: {type: string, description: "Its columns that make a trial, split by commas."}
  block: {type: string}
  traits:
    type: object
    propertyNames: {pattern: "^[^/<>{},]+$"}
    additionalProperties: {enum: [high, low]}
    minProperties: 1
    description: "Its traits, each with the end that is better."
  factors: {type: string, description: "A table of what is known of each trial."}
  markers: {type: string}
  candidates: {type: string, description: "The genotypes of the lines to rank."}
  threads: {type: integer, minimum: 1, default: 4, description: "For each job."}
  mem_mb: {type: integer, minimum: 100, default: 4000, description: "For each job. docs/workflows.md has sizes."}
required: [genome, chromosomes, effects, plots, traits, markers, candidates]
additionalProperties: false
