openapi: 3.1.0
info:
  title: gpu-portal
  version: '1'
  description: |-
    Which GPUs are free, and the smallest one that fits. Reading and asking need no token, unless the site requires signing in.

    ## Routes
paths:
  /api/v1/advice/:
    get:
      operationId: advice_retrieve
      description: The cards that meet a need, smallest first, each with its command.
      parameters:
      - in: query
        name: account
        schema:
          oneOf:
          - type:
            - string
            - 'null'
            pattern: ^[A-Za-z0-9_][A-Za-z0-9_.@+-]*$
            maxLength: 100
          - type: string
            maxLength: 0
      - in: query
        name: analyse
        schema:
          type:
          - string
          - 'null'
          title: After
          maxLength: 1000
        description: A command to run afterwards, in a job without a GPU.
      - in: query
        name: app
        schema:
          type:
          - string
          - 'null'
          title: Application
          maxLength: 300
        description: An application, such as GROMACS or Whisper small. It fills the
          fields left blank.
      - in: query
        name: architecture
        schema:
          enum:
          - x86_64
          - aarch64
          - ppc64le
          - null
          type:
          - string
          - 'null'
          x-spec-enum-id: 7f82d4a63183c535
          title: CPU architecture
        description: |-
          The CPUs that your software is built for. Default: those of most nodes.

          * `x86_64` - x86_64
          * `aarch64` - aarch64
          * `ppc64le` - ppc64le
      - in: query
        name: array
        schema:
          type:
          - integer
          - 'null'
          maximum: 1000
          minimum: 1
        description: How many runs to submit as one job array.
      - in: query
        name: ask_hub
        schema:
          type:
          - boolean
          - 'null'
          title: Ask the model hub
        description: Allows the portal to send a model's `org/name` that it does not
          know to the model hub.
      - in: query
        name: batch_size
        schema:
          type:
          - integer
          - 'null'
          maximum: 65536
          minimum: 1
        description: 'How many sequences or images go in at once. Default: 1.'
      - in: query
        name: card
        schema:
          type:
          - string
          - 'null'
          maxLength: 100
        description: Give a card's slug, such as a100-80gb, to get only that card.
      - in: query
        name: cluster
        schema:
          type: string
        description: The cluster's name, if the site has several.
      - in: query
        name: command
        schema:
          type:
          - string
          - 'null'
          maxLength: 1000
        description: What the batch script runs, on one line.
      - in: query
        name: container
        schema:
          type:
          - string
          - 'null'
          maxLength: 500
        description: An Apptainer image to run the commands in.
      - in: query
        name: cpus
        schema:
          type:
          - integer
          - 'null'
          maximum: 16384
          minimum: 1
        description: 'The CPUs on each node. Default: 4 per GPU.'
      - in: query
        name: environment
        schema:
          type:
          - string
          - 'null'
          maxLength: 500
        description: What to activate first, such as `conda myenv`, `venv ~/myenv`
          or `module cuda/12.6`. It replaces the site's default; `none` asks for no
          environment.
      - in: query
        name: fastest
        schema:
          type:
          - boolean
          - 'null'
        description: Recommend the card that would finish first, not the smallest.
      - in: query
        name: gpus
        schema:
          type:
          - integer
          - 'null'
          maximum: 1024
          minimum: 1
        description: 'The GPUs on each node. Default: 1.'
      - in: query
        name: gradient_checkpointing
        schema:
          type:
          - boolean
          - 'null'
      - in: query
        name: image_size
        schema:
          type:
          - integer
          - 'null'
          maximum: 16384
          minimum: 1
        description: 'An image''s side in pixels. Default: the model''s own.'
      - in: query
        name: job_name
        schema:
          type:
          - string
          - 'null'
          maxLength: 100
      - in: query
        name: launcher
        schema:
          enum:
          - single
          - torchrun
          - tasks
          - null
          type:
          - string
          - 'null'
          x-spec-enum-id: 390ab21ea0c6fae9
          title: Launch
        description: |-
          How your command starts: as one process (`single`), with `torchrun`, or once for each GPU (`tasks`), as MPI programs need.

          * `single` - single
          * `torchrun` - torchrun
          * `tasks` - tasks
      - in: query
        name: lora_rank
        schema:
          type:
          - integer
          - 'null'
          maximum: 1024
          minimum: 1
        description: 'Default: 16.'
      - in: query
        name: mem_gb
        schema:
          type:
          - number
          - string
          - 'null'
          examples:
          - 24
          - 24G
          title: System RAM
        description: The system RAM on each node, in GiB.
      - in: query
        name: min_compute_capability
        schema:
          type:
          - string
          - number
          - 'null'
          examples:
          - '8.0'
          title: Minimum compute capability
      - in: query
        name: mode
        schema:
          enum:
          - interactive
          - batch
          - jupyter
          - snakemake
          - submitit
          - nextflow
          - null
          type:
          - string
          - 'null'
          x-spec-enum-id: aa6644dcdd76117c
          title: Run it as
        description: |-
          How you will submit the job. For Jupyter or a workflow tool, use each option's `snippet`.

          * `interactive` - interactive
          * `batch` - batch
          * `jupyter` - jupyter
          * `snakemake` - snakemake
          * `submitit` - submitit
          * `nextflow` - nextflow
      - in: query
        name: model
        schema:
          type:
          - string
          - number
          - object
          - 'null'
          examples:
          - Llama-3.1-8B
          - 13B
          title: What will you run?
        description: A model's name, parameter count or config.json. The advisor also
          takes an application.
      - in: query
        name: nodes
        schema:
          type:
          - integer
          - 'null'
          maximum: 10000
          minimum: 1
        description: 'The number of nodes. Default: 1.'
      - in: query
        name: optimizer
        schema:
          enum:
          - adamw
          - adamw8bit
          - adafactor
          - sgd
          - null
          type:
          - string
          - 'null'
          x-spec-enum-id: 6acbea9c4e096be5
        description: |-
          Default: adamw.

          * `adamw` - adamw
          * `adamw8bit` - adamw8bit
          * `adafactor` - adafactor
          * `sgd` - sgd
      - in: query
        name: options
        schema:
          type:
          - string
          - 'null'
          title: Other Slurm options
          maxLength: 1000
        description: Slurm options that have no field here, such as `--ntasks-per-node=4
          --constraint=intel`.
      - in: query
        name: partitions
        schema:
          type:
          - array
          - 'null'
          items:
            type: string
            maxLength: 200
        description: 'The partitions that you may use. Default: the public ones and,
          if you sign in, your own.'
      - in: query
        name: precision
        schema:
          type:
          - string
          - 'null'
          examples:
          - fp32
          - tf32
          - fp16
          - fp16-mixed
          - bf16
          - bf16-mixed
          - fp8
          - fp4
          - fp64
      - in: query
        name: prepare
        schema:
          type:
          - string
          - 'null'
          title: Before
          maxLength: 1000
        description: A command to run first, in a job without a GPU.
      - in: query
        name: preset
        schema:
          type:
          - string
          - 'null'
          maxLength: 100
        description: A preset's slug. It fills the fields left blank.
      - in: query
        name: qos
        schema:
          oneOf:
          - type:
            - string
            - 'null'
            pattern: ^[A-Za-z0-9_][A-Za-z0-9_.@+-]*$
            maxLength: 100
          - type: string
            maxLength: 0
      - in: query
        name: quantization
        schema:
          enum:
          - int4
          - int8
          - fp8
          - none
          - null
          type:
          - string
          - 'null'
          x-spec-enum-id: da84abae32c0bc6a
        description: |-
          * `int4` - int4
          * `int8` - int8
          * `fp8` - fp8
          * `none` - none
      - in: query
        name: sequence_length
        schema:
          type:
          - integer
          - 'null'
          maximum: 16777216
          minimum: 1
        description: 'The tokens in a prompt and its reply. Default: 2048, or the
          model''s limit if lower.'
      - in: query
        name: size
        schema:
          type:
          - integer
          - 'null'
          maximum: 1000000000000
          minimum: 1
          format: int64
        description: The size of your input, in the application's `size_unit`, such
          as tokens.
      - in: query
        name: software
        schema:
          type:
          - array
          - 'null'
          items:
            type: string
            maxLength: 200
        description: What the card must be able to run, such as pytorch==2.14+cu126
          or cuda==7.5.
      - in: query
        name: task
        schema:
          enum:
          - inference
          - lora
          - qlora
          - full
          - null
          type:
          - string
          - 'null'
          x-spec-enum-id: 684c876631bc5db6
        description: |-
          What you do with the model. Default: inference.

          * `inference` - inference
          * `lora` - lora
          * `qlora` - qlora
          * `full` - full
      - in: query
        name: time
        schema:
          type:
          - string
          - integer
          - 'null'
          examples:
          - 2h
          - 1-12:00:00
        description: 'The time limit, such as 2h, 90m or 1-12:00:00. A number alone
          is minutes. Default: 2h.'
      - in: query
        name: vendor
        schema:
          enum:
          - nvidia
          - amd
          - null
          type:
          - string
          - 'null'
          x-spec-enum-id: 14be03e67e031ca8
        description: |-
          * `nvidia` - nvidia
          * `amd` - amd
      - in: query
        name: vram_gb
        schema:
          type:
          - number
          - string
          - 'null'
          examples:
          - 24
          - 24G
          title: GPU memory
        description: The GPU memory that you need on each card, in GiB. It replaces
          an estimate.
      - in: query
        name: x11
        schema:
          type:
          - boolean
          - 'null'
        description: Adds --x11 to `srun`, so that your program can open windows.
      tags:
      - advice
      security:
      - token: []
      - cookieAuth: []
      - {}
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Advice'
          description: ''
        '414':
          description: The web server found the address too long.
          content:
            text/html: {}
        default:
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
          description: An error.
    post:
      operationId: advice_create
      description: The same, with the need in the body.
      parameters:
      - in: query
        name: cluster
        schema:
          type: string
        description: The cluster's name, if the site has several.
      tags:
      - advice
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/QuestionInput'
          application/x-www-form-urlencoded:
            schema:
              $ref: '#/components/schemas/QuestionInput'
      security:
      - token: []
      - cookieAuth: []
      - {}
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Advice'
          description: ''
        '414':
          description: The web server found the address too long.
          content:
            text/html: {}
        default:
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
          description: An error.
  /api/v1/availability/:
    get:
      operationId: availability_retrieve
      description: Which GPUs are free, by card and in all.
      parameters:
      - in: query
        name: cluster
        schema:
          type: string
        description: The cluster's name, if the site has several.
      tags:
      - availability
      security:
      - token: []
      - cookieAuth: []
      - {}
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Availability'
          description: ''
        '414':
          description: The web server found the address too long.
          content:
            text/html: {}
        default:
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
          description: An error.
  /api/v1/cards/:
    get:
      operationId: cards_list
      description: The cluster's cards, smallest first.
      parameters:
      - in: query
        name: all
        schema:
          type: boolean
          default: false
        description: Also list the cards that this cluster does not have.
      - in: query
        name: cluster
        schema:
          type: string
        description: The cluster's name, if the site has several.
      - in: query
        name: min_vram_gb
        schema:
          type: integer
          maximum: 100000
          minimum: 0
          default: 0
      - in: query
        name: page
        schema:
          type: integer
          minimum: 1
          default: 1
      - in: query
        name: page_size
        schema:
          type: integer
          maximum: 5000
          minimum: 1
          default: 100
      - in: query
        name: search
        schema:
          type: string
          default: ''
          maxLength: 200
      - in: query
        name: vendor
        schema:
          type: string
          default: ''
          maxLength: 40
      tags:
      - cards
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/CardPage'
          description: ''
        '414':
          description: The web server found the address too long.
          content:
            text/html: {}
        default:
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
          description: An error.
    post:
      operationId: cards_create
      description: Add a card that the catalog lacks.
      parameters:
      - in: query
        name: cluster
        schema:
          type: string
        description: The cluster's name, if the site has several.
      tags:
      - cards
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewCard'
          application/x-www-form-urlencoded:
            schema:
              $ref: '#/components/schemas/NewCard'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/CardReply'
          description: ''
        '414':
          description: The web server found the address too long.
          content:
            text/html: {}
        default:
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
          description: An error.
  /api/v1/cards/{slug}/:
    get:
      operationId: cards_retrieve
      parameters:
      - in: query
        name: cluster
        schema:
          type: string
        description: The cluster's name, if the site has several.
      - in: path
        name: slug
        schema:
          type: string
        required: true
      tags:
      - cards
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/CardReply'
          description: ''
        '414':
          description: The web server found the address too long.
          content:
            text/html: {}
        default:
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
          description: An error.
    patch:
      operationId: cards_partial_update
      parameters:
      - in: query
        name: cluster
        schema:
          type: string
        description: The cluster's name, if the site has several.
      - in: path
        name: slug
        schema:
          type: string
        required: true
      tags:
      - cards
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedCardEdit'
          application/x-www-form-urlencoded:
            schema:
              $ref: '#/components/schemas/PatchedCardEdit'
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/CardReply'
          description: ''
        '414':
          description: The web server found the address too long.
          content:
            text/html: {}
        default:
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
          description: An error.
    delete:
      operationId: cards_destroy
      parameters:
      - in: query
        name: cluster
        schema:
          type: string
        description: The cluster's name, if the site has several.
      - in: path
        name: slug
        schema:
          type: string
        required: true
      tags:
      - cards
      security:
      - token: []
      - cookieAuth: []
      responses:
        '204':
          description: No response body
        '414':
          description: The web server found the address too long.
          content:
            text/html: {}
        default:
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
          description: An error.
  /api/v1/diagnoses/:
    post:
      operationId: diagnoses_create
      description: Why a job failed, or what is wrong with a script.
      parameters:
      - in: query
        name: cluster
        schema:
          type: string
        description: The cluster's name, if the site has several.
      tags:
      - diagnoses
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/DiagnosisInput'
          application/x-www-form-urlencoded:
            schema:
              $ref: '#/components/schemas/DiagnosisInput'
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/DiagnosisInput'
      security:
      - token: []
      - cookieAuth: []
      - {}
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Diagnosis'
          description: ''
        '414':
          description: The web server found the address too long.
          content:
            text/html: {}
        default:
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
          description: An error.
  /api/v1/estimates/:
    post:
      operationId: estimates_create
      description: How much GPU memory a language or vision model needs.
      parameters:
      - in: query
        name: cluster
        schema:
          type: string
        description: The cluster's name, if the site has several.
      tags:
      - estimates
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/EstimateInput'
          application/x-www-form-urlencoded:
            schema:
              $ref: '#/components/schemas/EstimateInput'
      security:
      - token: []
      - cookieAuth: []
      - {}
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Estimate'
          description: ''
        '414':
          description: The web server found the address too long.
          content:
            text/html: {}
        default:
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
          description: An error.
  /api/v1/history/:
    get:
      operationId: history_list
      description: Each card's free, allocated, stranded and waiting GPUs over a day,
        a week, a month or a year.
      parameters:
      - in: query
        name: cluster
        schema:
          type: string
        description: The cluster's name, if the site has several.
      - in: query
        name: span
        schema:
          enum:
          - day
          - week
          - month
          - year
          type: string
          x-spec-enum-id: 190a16f005cfd606
          default: day
          minLength: 1
        description: |-
          * `day` - day
          * `week` - week
          * `month` - month
          * `year` - year
      tags:
      - history
      security:
      - token: []
      - cookieAuth: []
      - {}
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/History'
          description: ''
        '414':
          description: The web server found the address too long.
          content:
            text/html: {}
        default:
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
          description: An error.
  /api/v1/history/{slug}/:
    get:
      operationId: history_retrieve
      description: One card's history, and the hours of the week at which it tends
        to be free.
      parameters:
      - in: query
        name: cluster
        schema:
          type: string
        description: The cluster's name, if the site has several.
      - in: path
        name: slug
        schema:
          type: string
        required: true
      - in: query
        name: span
        schema:
          enum:
          - day
          - week
          - month
          - year
          type: string
          x-spec-enum-id: 190a16f005cfd606
          default: day
          minLength: 1
        description: |-
          * `day` - day
          * `week` - week
          * `month` - month
          * `year` - year
      tags:
      - history
      security:
      - token: []
      - cookieAuth: []
      - {}
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/CardHistory'
          description: ''
        '414':
          description: The web server found the address too long.
          content:
            text/html: {}
        default:
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
          description: An error.
  /api/v1/jobs/:
    get:
      operationId: jobs_list
      description: Your running, waiting and ended jobs, each with a one-line summary.
      parameters:
      - in: query
        name: cluster
        schema:
          type: string
        description: The cluster's name, if the site has several.
      - in: query
        name: page
        schema:
          type: integer
          maximum: 500
          minimum: 1
          default: 1
      - in: query
        name: user
        schema:
          type: string
          default: ''
          maxLength: 100
          minLength: 1
        description: Whose jobs to list. Only admins can name another user.
      tags:
      - jobs
      security:
      - token: []
      - cookieAuth: []
      - {}
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Jobs'
          description: ''
        '414':
          description: The web server found the address too long.
          content:
            text/html: {}
        default:
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
          description: An error.
  /api/v1/jobs/{job_id}/:
    get:
      operationId: jobs_retrieve
      description: Why a job waits or how it ended, and a better request where one
        exists.
      parameters:
      - in: query
        name: cluster
        schema:
          type: string
        description: The cluster's name, if the site has several.
      - in: path
        name: job_id
        schema:
          type: string
        required: true
      tags:
      - jobs
      security:
      - token: []
      - cookieAuth: []
      - {}
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
          description: ''
        '414':
          description: The web server found the address too long.
          content:
            text/html: {}
        default:
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
          description: An error.
  /api/v1/measurements/:
    post:
      operationId: measurements_create
      description: A node agent's report. It takes a token of scope `agent`.
      parameters:
      - in: query
        name: cluster
        schema:
          type: string
        description: The cluster's name, if the site has several.
      tags:
      - measurements
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NodeReport'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Receipt'
          description: ''
        '414':
          description: The web server found the address too long.
          content:
            text/html: {}
        default:
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
          description: An error.
  /api/v1/nodes/:
    get:
      operationId: nodes_list
      description: The nodes with GPUs.
      parameters:
      - in: query
        name: all
        schema:
          type: boolean
          default: false
        description: Also list the nodes without GPUs.
      - in: query
        name: bucket
        schema:
          enum:
          - free
          - allocated
          - stranded
          - reserved
          - unavailable
          - unknown
          - ''
          type: string
          x-spec-enum-id: 65fb07020cd63a0f
          default: ''
        description: |-
          List only the nodes that have a GPU in this bucket.

          * `free` - free
          * `allocated` - allocated
          * `stranded` - stranded
          * `reserved` - reserved
          * `unavailable` - unavailable
          * `unknown` - unknown
      - in: query
        name: card
        schema:
          type: string
          default: ''
          maxLength: 250
        description: A card's slug.
      - in: query
        name: cluster
        schema:
          type: string
        description: The cluster's name, if the site has several.
      - in: query
        name: page
        schema:
          type: integer
          minimum: 1
          default: 1
      - in: query
        name: page_size
        schema:
          type: integer
          maximum: 5000
          minimum: 1
          default: 100
      - in: query
        name: partition
        schema:
          type: string
          default: ''
          maxLength: 200
      - in: query
        name: search
        schema:
          type: string
          default: ''
          maxLength: 200
        description: Words to look for in a node's name, features, state or cards.
      - in: query
        name: state
        schema:
          type: string
          default: ''
          maxLength: 40
        description: A Slurm state or flag, such as drain.
      tags:
      - nodes
      security:
      - token: []
      - cookieAuth: []
      - {}
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/NodePage'
          description: ''
        '414':
          description: The web server found the address too long.
          content:
            text/html: {}
        default:
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
          description: An error.
  /api/v1/nodes/{name}/:
    get:
      operationId: nodes_retrieve
      parameters:
      - in: query
        name: cluster
        schema:
          type: string
        description: The cluster's name, if the site has several.
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - nodes
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/NodeReply'
          description: ''
        '414':
          description: The web server found the address too long.
          content:
            text/html: {}
        default:
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
          description: An error.
    patch:
      operationId: nodes_partial_update
      description: Describe a node, or say which cards it has.
      parameters:
      - in: query
        name: cluster
        schema:
          type: string
        description: The cluster's name, if the site has several.
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - nodes
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedNodeEdit'
          application/x-www-form-urlencoded:
            schema:
              $ref: '#/components/schemas/PatchedNodeEdit'
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/NodeReply'
          description: ''
        '414':
          description: The web server found the address too long.
          content:
            text/html: {}
        default:
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
          description: An error.
  /api/v1/partitions/:
    get:
      operationId: partitions_list
      parameters:
      - in: query
        name: card
        schema:
          type: string
          default: ''
          maxLength: 250
        description: A card's slug.
      - in: query
        name: cluster
        schema:
          type: string
        description: The cluster's name, if the site has several.
      - in: query
        name: page
        schema:
          type: integer
          minimum: 1
          default: 1
      - in: query
        name: page_size
        schema:
          type: integer
          maximum: 5000
          minimum: 1
          default: 100
      - in: query
        name: public
        schema:
          type:
          - boolean
          - 'null'
      tags:
      - partitions
      security:
      - token: []
      - cookieAuth: []
      - {}
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PartitionPage'
          description: ''
        '414':
          description: The web server found the address too long.
          content:
            text/html: {}
        default:
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
          description: An error.
  /api/v1/partitions/{name}/:
    get:
      operationId: partitions_retrieve
      parameters:
      - in: query
        name: cluster
        schema:
          type: string
        description: The cluster's name, if the site has several.
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - partitions
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PartitionReply'
          description: ''
        '414':
          description: The web server found the address too long.
          content:
            text/html: {}
        default:
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
          description: An error.
    patch:
      operationId: partitions_partial_update
      description: Say who may use a partition, and how the site wants GPUs asked
        for there.
      parameters:
      - in: query
        name: cluster
        schema:
          type: string
        description: The cluster's name, if the site has several.
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - partitions
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedPartitionEdit'
          application/x-www-form-urlencoded:
            schema:
              $ref: '#/components/schemas/PatchedPartitionEdit'
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PartitionReply'
          description: ''
        '414':
          description: The web server found the address too long.
          content:
            text/html: {}
        default:
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
          description: An error.
  /api/v1/presets/:
    get:
      operationId: presets_list
      description: The site's presets, for the advisor's `preset` field.
      parameters:
      - in: query
        name: cluster
        schema:
          type: string
        description: The cluster's name, if the site has several.
      - in: query
        name: page
        schema:
          type: integer
          minimum: 1
          default: 1
      - in: query
        name: page_size
        schema:
          type: integer
          maximum: 5000
          minimum: 1
          default: 100
      tags:
      - presets
      security:
      - token: []
      - cookieAuth: []
      - {}
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PresetPage'
          description: ''
        '414':
          description: The web server found the address too long.
          content:
            text/html: {}
        default:
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
          description: An error.
  /api/v1/usage/:
    get:
      operationId: usage_list
      description: Your measured jobs, latest first.
      parameters:
      - in: query
        name: cluster
        schema:
          type: string
        description: The cluster's name, if the site has several.
      - in: query
        name: page
        schema:
          type: integer
          minimum: 1
          default: 1
      - in: query
        name: page_size
        schema:
          type: integer
          maximum: 5000
          minimum: 1
          default: 100
      - in: query
        name: user
        schema:
          type: string
          default: ''
          maxLength: 100
          minLength: 1
        description: Whose jobs to list. Only admins can name another user.
      tags:
      - usage
      security:
      - token: []
      - cookieAuth: []
      - {}
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/MeasuredJobs'
          description: ''
        '414':
          description: The web server found the address too long.
          content:
            text/html: {}
        default:
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
          description: An error.
  /api/v1/usage/{job_id}/:
    get:
      operationId: usage_retrieve
      description: What one of your jobs used, and a smaller card that would do.
      parameters:
      - in: query
        name: cluster
        schema:
          type: string
        description: The cluster's name, if the site has several.
      - in: path
        name: job_id
        schema:
          type: string
        required: true
      tags:
      - usage
      security:
      - token: []
      - cookieAuth: []
      - {}
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RightSizing'
          description: ''
        '414':
          description: The web server found the address too long.
          content:
            text/html: {}
        default:
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
          description: An error.
components:
  schemas:
    Advice:
      title: Advice
      description: |-
        `lead` is the answer to show first, and `lead_now` the first that starts now.

        With `array`, `sweep` is the answer for all the tasks together.
      type: object
      properties:
        cluster:
          type: string
        demo:
          type: boolean
        collected_at:
          anyOf:
          - type: string
          - type: 'null'
        age_seconds:
          anyOf:
          - type: integer
          - type: 'null'
        stale:
          type: boolean
        need:
          type: object
        user:
          anyOf:
          - $ref: '#/components/schemas/Asker'
          - type: 'null'
        estimate:
          anyOf:
          - $ref: '#/components/schemas/Estimate'
          - type: 'null'
        app:
          anyOf:
          - $ref: '#/components/schemas/Application'
          - type: 'null'
        lead:
          anyOf:
          - $ref: '#/components/schemas/Lead'
          - type: 'null'
        lead_now:
          anyOf:
          - $ref: '#/components/schemas/Lead'
          - type: 'null'
        options:
          type: array
          items:
            $ref: '#/components/schemas/Option'
        any_card:
          anyOf:
          - $ref: '#/components/schemas/AnyCard'
          - type: 'null'
        sweep:
          anyOf:
          - $ref: '#/components/schemas/Sweep'
          - type: 'null'
        faster:
          anyOf:
          - $ref: '#/components/schemas/Faster'
          - type: 'null'
        preemptible_option:
          anyOf:
          - $ref: '#/components/schemas/Option'
          - type: 'null'
        plans:
          type: array
          items:
            $ref: '#/components/schemas/Plan'
        savings:
          type: array
          items:
            $ref: '#/components/schemas/Saving'
        rejected:
          type: array
          items:
            $ref: '#/components/schemas/Rejected'
        nearest:
          anyOf:
          - $ref: '#/components/schemas/Nearest'
          - type: 'null'
        assumptions:
          type: array
          items:
            type: string
        caveats:
          type: array
          items:
            type: string
      required:
      - cluster
      - demo
      - collected_at
      - age_seconds
      - stale
      - need
      - user
      - estimate
      - app
      - lead
      - lead_now
      - options
      - any_card
      - sweep
      - faster
      - preemptible_option
      - plans
      - savings
      - rejected
      - nearest
      - assumptions
      - caveats
    AnyCard:
      title: AnyCard
      type: object
      properties:
        partition:
          type: string
        other_partitions:
          type: array
          items:
            type: string
        gpus:
          type: integer
        cpus:
          type: integer
        mem_gb:
          type: number
        nodes:
          type: integer
        time:
          type: string
        defaults:
          type: array
          items:
            type: string
        starts_now:
          anyOf:
          - type: boolean
          - type: 'null'
        why_wait:
          anyOf:
          - $ref: '#/components/schemas/Reason'
          - type: 'null'
        estimated_wait:
          anyOf:
          - $ref: '#/components/schemas/WaitEstimate'
          - type: 'null'
        longest_time_now:
          anyOf:
          - type: string
          - type: 'null'
        gpus_left:
          anyOf:
          - type: integer
          - type: 'null'
        preemptible:
          type: boolean
        preemption:
          anyOf:
          - $ref: '#/components/schemas/Preemption'
          - type: 'null'
        other_cpus:
          anyOf:
          - type: string
          - type: 'null'
        billing:
          anyOf:
          - type: integer
          - type: 'null'
        cost:
          anyOf:
          - $ref: '#/components/schemas/Cost'
          - type: 'null'
        args:
          type: array
          items:
            type: string
        srun:
          type: string
        sbatch:
          type: string
        chain:
          anyOf:
          - type: string
          - type: 'null'
        snippet:
          anyOf:
          - type: string
          - type: 'null'
        notes:
          type: array
          items:
            type: string
        cards:
          type: array
          items:
            type: string
      required:
      - partition
      - other_partitions
      - gpus
      - cpus
      - mem_gb
      - nodes
      - time
      - defaults
      - starts_now
      - why_wait
      - estimated_wait
      - longest_time_now
      - gpus_left
      - preemptible
      - preemption
      - other_cpus
      - billing
      - cost
      - args
      - srun
      - sbatch
      - chain
      - snippet
      - notes
      - cards
    Application:
      title: Application
      description: '`sources` says where each figure comes from. Its key `all` covers
        the figures that have no key.'
      type: object
      properties:
        slug:
          type: string
        name:
          type: string
        size_unit:
          anyOf:
          - type: string
          - type: 'null'
        sources:
          type: object
          additionalProperties:
            type: string
      required:
      - slug
      - name
      - size_unit
      - sources
    Asker:
      title: Asker
      description: The signed-in user, as Slurm knows them. Their default account
        comes first.
      type: object
      properties:
        name:
          type: string
        accounts:
          type: array
          items:
            type: string
        partitions:
          type: array
          items:
            $ref: '#/components/schemas/UsablePartition'
      required:
      - name
      - accounts
      - partitions
    Availability:
      title: Availability
      description: '`totals` is null until Slurm has been read once.'
      type: object
      properties:
        cluster:
          type: string
        demo:
          type: boolean
        collected_at:
          anyOf:
          - type: string
          - type: 'null'
        age_seconds:
          anyOf:
          - type: integer
          - type: 'null'
        stale:
          type: boolean
        totals:
          anyOf:
          - $ref: '#/components/schemas/Totals'
          - type: 'null'
        cards:
          type: array
          items:
            $ref: '#/components/schemas/CardAvailability'
        maintenance:
          type: array
          items:
            $ref: '#/components/schemas/Maintenance'
      required:
      - cluster
      - demo
      - collected_at
      - age_seconds
      - stale
      - totals
      - cards
      - maintenance
    Card:
      title: Card
      description: '`gres_types` and `totals` are for this cluster; `totals` is null
        if it has no such card.'
      type: object
      properties:
        card:
          type: string
        name:
          type: string
        model:
          type: string
        vendor:
          type: string
        architecture:
          type: string
        vram_mib:
          type: integer
        compute_capability:
          anyOf:
          - type: string
          - type: 'null'
        is_mig:
          type: boolean
        fp32_tflops:
          anyOf:
          - type: number
          - type: 'null'
        fp64_tflops:
          anyOf:
          - type: number
          - type: 'null'
        description:
          type: string
        gres_types:
          type: array
          items:
            type: string
        totals:
          anyOf:
          - $ref: '#/components/schemas/Counts'
          - type: 'null'
      required:
      - card
      - name
      - model
      - vendor
      - architecture
      - vram_mib
      - compute_capability
      - is_mig
      - fp32_tflops
      - fp64_tflops
      - description
      - gres_types
      - totals
    CardAvailability:
      title: CardAvailability
      type: object
      properties:
        total:
          type: integer
        free:
          type: integer
        allocated:
          type: integer
        stranded:
          type: integer
        reserved:
          type: integer
        unavailable:
          type: integer
        unknown:
          type: integer
        free_public:
          type: integer
        available:
          type: integer
        conditions:
          type: array
          items:
            $ref: '#/components/schemas/NotFree'
        card:
          type: string
        name:
          type: string
        vram_mib:
          anyOf:
          - type: integer
          - type: 'null'
        compute_capability:
          anyOf:
          - type: string
          - type: 'null'
        identified:
          type: boolean
        gres_types:
          type: array
          items:
            type: string
        partitions:
          type: array
          items:
            type: string
        gpu_nodes:
          type: integer
        not_free:
          type: array
          items:
            $ref: '#/components/schemas/NotFree'
        waiting_jobs:
          anyOf:
          - type: integer
          - type: 'null'
        waiting_gpus:
          anyOf:
          - type: integer
          - type: 'null'
      required:
      - total
      - free
      - allocated
      - stranded
      - reserved
      - unavailable
      - unknown
      - free_public
      - available
      - conditions
      - card
      - name
      - vram_mib
      - compute_capability
      - identified
      - gres_types
      - partitions
      - gpu_nodes
      - not_free
      - waiting_jobs
      - waiting_gpus
    CardHistory:
      title: CardHistory
      description: The history is made up where `demo` is true.
      type: object
      properties:
        cluster:
          type: string
        demo:
          type: boolean
        collected_at:
          anyOf:
          - type: string
          - type: 'null'
        age_seconds:
          anyOf:
          - type: integer
          - type: 'null'
        stale:
          type: boolean
        card:
          type: string
        name:
          type: string
        step_seconds:
          type: integer
        points:
          type: array
          items:
            $ref: '#/components/schemas/HistoryPoint'
        time_zone:
          type: string
        usual_week:
          type: array
          items:
            $ref: '#/components/schemas/UsualHour'
      required:
      - cluster
      - demo
      - collected_at
      - age_seconds
      - stale
      - card
      - name
      - step_seconds
      - points
      - time_zone
      - usual_week
    CardPage:
      title: CardPage
      type: object
      properties:
        cluster:
          type: string
        demo:
          type: boolean
        collected_at:
          anyOf:
          - type: string
          - type: 'null'
        age_seconds:
          anyOf:
          - type: integer
          - type: 'null'
        stale:
          type: boolean
        count:
          type: integer
        next:
          anyOf:
          - type: string
          - type: 'null'
        previous:
          anyOf:
          - type: string
          - type: 'null'
        results:
          type: array
          items:
            $ref: '#/components/schemas/Card'
      required:
      - cluster
      - demo
      - collected_at
      - age_seconds
      - stale
      - count
      - next
      - previous
      - results
    CardReply:
      title: CardReply
      type: object
      properties:
        card:
          type: string
        name:
          type: string
        model:
          type: string
        vendor:
          type: string
        architecture:
          type: string
        vram_mib:
          type: integer
        compute_capability:
          anyOf:
          - type: string
          - type: 'null'
        is_mig:
          type: boolean
        fp32_tflops:
          anyOf:
          - type: number
          - type: 'null'
        fp64_tflops:
          anyOf:
          - type: number
          - type: 'null'
        description:
          type: string
        gres_types:
          type: array
          items:
            type: string
        totals:
          anyOf:
          - $ref: '#/components/schemas/Counts'
          - type: 'null'
        cluster:
          type: string
        demo:
          type: boolean
        collected_at:
          anyOf:
          - type: string
          - type: 'null'
        age_seconds:
          anyOf:
          - type: integer
          - type: 'null'
        stale:
          type: boolean
      required:
      - card
      - name
      - model
      - vendor
      - architecture
      - vram_mib
      - compute_capability
      - is_mig
      - fp32_tflops
      - fp64_tflops
      - description
      - gres_types
      - totals
      - cluster
      - demo
      - collected_at
      - age_seconds
      - stale
    CardSeries:
      title: CardSeries
      type: object
      properties:
        card:
          type: string
        name:
          type: string
        points:
          type: array
          items:
            $ref: '#/components/schemas/HistoryPoint'
      required:
      - card
      - name
      - points
    Cost:
      title: Cost
      description: The most that the job can cost, at its time limit. For an array,
        that is all its tasks together.
      type: object
      properties:
        total:
          anyOf:
          - type: number
          - type: 'null'
        unit:
          type: string
      required:
      - total
      - unit
    Counts:
      title: Counts
      description: Each GPU is in one of the six buckets. `free_public` is the part
        of `free` that anyone may use.
      type: object
      properties:
        total:
          type: integer
        free:
          type: integer
        allocated:
          type: integer
        stranded:
          type: integer
        reserved:
          type: integer
        unavailable:
          type: integer
        unknown:
          type: integer
        free_public:
          type: integer
      required:
      - total
      - free
      - allocated
      - stranded
      - reserved
      - unavailable
      - unknown
      - free_public
    Diagnosis:
      title: Diagnosis
      description: |-
        `cause` is null if nothing shows a failure of a known kind. Findings come likeliest first.

        `alternative` says how the job could stay on its card with less, where the remedy moves it.
        `remaining` is what would still stop the corrected script. `outlook` says when a script without
        faults would start, and what it would cost.
      type: object
      properties:
        cluster:
          type: string
        demo:
          type: boolean
        collected_at:
          anyOf:
          - type: string
          - type: 'null'
        age_seconds:
          anyOf:
          - type: integer
          - type: 'null'
        stale:
          type: boolean
        cause:
          anyOf:
          - type: string
          - type: 'null'
        summary:
          type: string
        findings:
          type: array
          items:
            $ref: '#/components/schemas/Finding'
        remedy:
          anyOf:
          - $ref: '#/components/schemas/Remedy'
          - type: 'null'
        corrected_script:
          anyOf:
          - type: string
          - type: 'null'
        alternative:
          anyOf:
          - type: string
          - type: 'null'
        diff:
          anyOf:
          - type: string
          - type: 'null'
        remaining:
          type: array
          items:
            type: string
        collect:
          type: array
          items:
            type: string
        ticket:
          anyOf:
          - type: string
          - type: 'null'
        outlook:
          type: array
          items:
            type: string
      required:
      - cluster
      - demo
      - collected_at
      - age_seconds
      - stale
      - cause
      - summary
      - findings
      - remedy
      - corrected_script
      - alternative
      - diff
      - remaining
      - collect
      - ticket
      - outlook
    DiagnosisInput:
      type: object
      description: Send a log, a script or both. Neither is stored, logged or run.
      properties:
        log:
          type:
          - string
          - 'null'
          description: The job's output, or what sbatch printed.
        script:
          type:
          - string
          - 'null'
          description: A batch script or an srun line.
        job:
          title: Job id
          description: The id of one of your ended jobs. The doctor then reads Slurm's
            record of it too.
          oneOf:
          - type: string
            maxLength: 200
            pattern: ^(?:([0-9]{1,10})(?:_(?:([0-9]{1,10})|\[[0-9,%:-]+\])|\+([0-9]{1,3}))?)$
          - type: string
            maxLength: 0
        vram_gb:
          type:
          - number
          - string
          - 'null'
          examples:
          - 24
          - 24G
          title: GPU memory
          description: The GiB that you need on each card. The doctor checks that
            your script gets them.
    Error:
      title: Error
      type: object
      properties:
        error:
          $ref: '#/components/schemas/Problem'
      required:
      - error
    Estimate:
      title: Estimate
      description: |-
        GiB on each GPU. `breakdown` adds up to `likely_gb`; `mem_gb` and `cpus` are suggestions.

        With `is_floor`, activations are left out, and the job may need far more than `high_gb`.
      type: object
      properties:
        model:
          type: string
        parameters:
          type: integer
        low_gb:
          type: number
        likely_gb:
          type: number
        high_gb:
          type: number
        is_floor:
          type: boolean
        breakdown:
          type: object
          additionalProperties:
            type: number
        mem_gb:
          type: integer
        cpus:
          type: integer
        strategy:
          anyOf:
          - type: string
          - type: 'null'
        assumptions:
          type: array
          items:
            type: string
      required:
      - model
      - parameters
      - low_gb
      - likely_gb
      - high_gb
      - is_floor
      - breakdown
      - mem_gb
      - cpus
      - strategy
      - assumptions
    EstimateInput:
      type: object
      description: All fields are optional, and blank or null means "not given".
      properties:
        model:
          type:
          - string
          - number
          - object
          - 'null'
          examples:
          - Llama-3.1-8B
          - 13B
          title: What will you run?
          description: A model's name, parameter count or config.json. The advisor
            also takes an application.
        ask_hub:
          type:
          - boolean
          - 'null'
          title: Ask the model hub
          description: Allows the portal to send a model's `org/name` that it does
            not know to the model hub.
        task:
          enum:
          - inference
          - lora
          - qlora
          - full
          - null
          type:
          - string
          - 'null'
          x-spec-enum-id: 684c876631bc5db6
          description: |-
            What you do with the model. Default: inference.

            * `inference` - inference
            * `lora` - lora
            * `qlora` - qlora
            * `full` - full
        precision:
          type:
          - string
          - 'null'
          examples:
          - fp32
          - tf32
          - fp16
          - fp16-mixed
          - bf16
          - bf16-mixed
          - fp8
          - fp4
          - fp64
          description: 'The number format that you compute in. Default for a model:
            bf16.'
        quantization:
          enum:
          - int4
          - int8
          - fp8
          - none
          - null
          type:
          - string
          - 'null'
          description: |-
            * `int4` - int4
            * `int8` - int8
            * `fp8` - fp8
            * `none` - none
          x-spec-enum-id: da84abae32c0bc6a
        batch_size:
          type:
          - integer
          - 'null'
          maximum: 65536
          minimum: 1
          description: 'How many sequences or images go in at once. Default: 1.'
        sequence_length:
          type:
          - integer
          - 'null'
          maximum: 16777216
          minimum: 1
          description: 'The tokens in a prompt and its reply. Default: 2048, or the
            model''s limit if lower.'
        image_size:
          type:
          - integer
          - 'null'
          maximum: 16384
          minimum: 1
          description: 'An image''s side in pixels. Default: the model''s own.'
        gradient_checkpointing:
          type:
          - boolean
          - 'null'
        optimizer:
          enum:
          - adamw
          - adamw8bit
          - adafactor
          - sgd
          - null
          type:
          - string
          - 'null'
          x-spec-enum-id: 6acbea9c4e096be5
          description: |-
            Default: adamw.

            * `adamw` - adamw
            * `adamw8bit` - adamw8bit
            * `adafactor` - adafactor
            * `sgd` - sgd
        lora_rank:
          type:
          - integer
          - 'null'
          maximum: 1024
          minimum: 1
          description: 'Default: 16.'
        gpus:
          type:
          - integer
          - 'null'
          maximum: 1024
          minimum: 1
          description: Split the work over this many GPUs on each node.
        nodes:
          type:
          - integer
          - 'null'
          maximum: 1024
          minimum: 1
    Evidence:
      title: Evidence
      type: object
      properties:
        source:
          enum:
          - log
          - script
        line:
          type: integer
        text:
          type: string
      required:
      - source
      - line
      - text
    Faster:
      title: Faster
      description: Another of the options would finish clearly sooner than the lead.
      type: object
      properties:
        message:
          type: string
        card:
          type: string
      required:
      - message
      - card
    Finding:
      title: Finding
      type: object
      properties:
        rule:
          type: string
        cause:
          anyOf:
          - type: string
          - type: 'null'
        message:
          type: string
        next_step:
          type: string
        evidence:
          type: array
          items:
            $ref: '#/components/schemas/Evidence'
          default: []
        confidence:
          enum:
          - certain
          - likely
          - possible
          default: certain
      required:
      - rule
      - cause
      - message
      - next_step
    GpuGroup:
      title: GpuGroup
      type: object
      properties:
        total:
          type: integer
        free:
          type: integer
        allocated:
          type: integer
        stranded:
          type: integer
        reserved:
          type: integer
        unavailable:
          type: integer
        unknown:
          type: integer
        free_public:
          type: integer
        gres:
          type: string
        card:
          type: string
        why_not_free:
          anyOf:
          - type: string
          - type: 'null'
      required:
      - total
      - free
      - allocated
      - stranded
      - reserved
      - unavailable
      - unknown
      - free_public
      - gres
      - card
      - why_not_free
    GpuLimit:
      title: GpuLimit
      description: '`gres` is empty for a limit on all GPUs. `used` and `left` are
        null where the queue is hidden.'
      type: object
      properties:
        gres:
          type: string
        limit:
          type: integer
        used:
          anyOf:
          - type: integer
          - type: 'null'
        left:
          anyOf:
          - type: integer
          - type: 'null'
        set_by:
          type: string
        shared:
          type: boolean
      required:
      - gres
      - limit
      - used
      - left
      - set_by
      - shared
    GpuProcess:
      title: GpuProcess
      type: object
      properties:
        pid:
          type: integer
          minimum: 0
          maximum: 4294967296
        job:
          anyOf:
          - type: integer
            minimum: 0
            exclusiveMaximum: 10000000000
          - type: 'null'
          default: null
        user:
          type: string
          maxLength: 100
          pattern: ^[^\x00-\x1f\x7f]*$(?!\n)
          default: ''
        memory_mib:
          anyOf:
          - type: integer
            minimum: 0
            maximum: 4194304
          - type: 'null'
          default: null
      required:
      - pid
    History:
      title: History
      description: The history is made up where `demo` is true.
      type: object
      properties:
        cluster:
          type: string
        demo:
          type: boolean
        collected_at:
          anyOf:
          - type: string
          - type: 'null'
        age_seconds:
          anyOf:
          - type: integer
          - type: 'null'
        stale:
          type: boolean
        step_seconds:
          type: integer
        cards:
          type: array
          items:
            $ref: '#/components/schemas/CardSeries'
      required:
      - cluster
      - demo
      - collected_at
      - age_seconds
      - stale
      - step_seconds
      - cards
    HistoryPoint:
      title: HistoryPoint
      description: |-
        Mean numbers of GPUs while observed. All are null in a gap, and `waiting` if the queue was hidden.

        `available` is what the front page called free. It is null for samples from before release 0.3.

        A step that was not observed at all may have `rebuilt_allocated` and `rebuilt_waiting`, which are means
        over `rebuilt_seconds` that were worked out from job records.
      type: object
      properties:
        start:
          type: string
        observed_seconds:
          type: integer
        total:
          anyOf:
          - type: number
          - type: 'null'
        free:
          anyOf:
          - type: number
          - type: 'null'
        free_public:
          anyOf:
          - type: number
          - type: 'null'
        allocated:
          anyOf:
          - type: number
          - type: 'null'
        stranded:
          anyOf:
          - type: number
          - type: 'null'
        unavailable:
          anyOf:
          - type: number
          - type: 'null'
        waiting:
          anyOf:
          - type: number
          - type: 'null'
        available:
          anyOf:
          - type: number
          - type: 'null'
        rebuilt_seconds:
          type: integer
        rebuilt_allocated:
          anyOf:
          - type: number
          - type: 'null'
        rebuilt_waiting:
          anyOf:
          - type: number
          - type: 'null'
      required:
      - start
      - observed_seconds
      - total
      - free
      - free_public
      - allocated
      - stranded
      - unavailable
      - waiting
      - available
      - rebuilt_seconds
      - rebuilt_allocated
      - rebuilt_waiting
    Job:
      title: Job
      description: |-
        `user`, `name` and `use` are null for all but the job's owner and admins, who alone see an ended job.

        `state` is Slurm's, or UNKNOWN for a job that only an agent saw. `cause` is the doctor's label, or null if
        Slurm's record shows none. `next` is what to ask for next time.
      type: object
      properties:
        cluster:
          type: string
        demo:
          type: boolean
        collected_at:
          anyOf:
          - type: string
          - type: 'null'
        age_seconds:
          anyOf:
          - type: integer
          - type: 'null'
        stale:
          type: boolean
        id:
          type: string
        state:
          type: string
        reason:
          anyOf:
          - type: string
          - type: 'null'
          default: null
        message:
          type: string
        detail:
          anyOf:
          - type: string
          - type: 'null'
        expected_start:
          anyOf:
          - type: string
          - type: 'null'
          default: null
        estimated_wait:
          anyOf:
          - $ref: '#/components/schemas/WaitEstimate'
          - type: 'null'
          default: null
        place_in_queue:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        why_behind:
          anyOf:
          - type: string
          - type: 'null'
          default: null
        user:
          anyOf:
          - type: string
          - type: 'null'
        name:
          anyOf:
          - type: string
          - type: 'null'
        sooner_message:
          anyOf:
          - type: string
          - type: 'null'
          default: null
        sooner:
          anyOf:
          - $ref: '#/components/schemas/Option'
          - type: 'null'
          default: null
        use:
          anyOf:
          - $ref: '#/components/schemas/UseSoFar'
          - type: 'null'
          default: null
        exit_code:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        cause:
          anyOf:
          - type: string
          - type: 'null'
          default: null
        record:
          anyOf:
          - $ref: '#/components/schemas/Record'
          - type: 'null'
          default: null
        next_message:
          anyOf:
          - type: string
          - type: 'null'
          default: null
        next:
          anyOf:
          - $ref: '#/components/schemas/Option'
          - type: 'null'
          default: null
        notes:
          type: array
          items:
            type: string
          default: []
      required:
      - cluster
      - demo
      - collected_at
      - age_seconds
      - stale
      - id
      - state
      - message
      - detail
      - user
      - name
    Jobs:
      title: Jobs
      description: The first page starts with the jobs in the queue. `more_queued`
        counts those that did not fit on it.
      type: object
      properties:
        cluster:
          type: string
        demo:
          type: boolean
        collected_at:
          anyOf:
          - type: string
          - type: 'null'
        age_seconds:
          anyOf:
          - type: integer
          - type: 'null'
        stale:
          type: boolean
        results:
          type: array
          items:
            $ref: '#/components/schemas/ListedJob'
        more_queued:
          type: integer
        next:
          anyOf:
          - type: string
          - type: 'null'
      required:
      - cluster
      - demo
      - collected_at
      - age_seconds
      - stale
      - results
      - more_queued
      - next
    Lead:
      title: Lead
      description: Points to one of `options` or of `plans`.
      type: object
      properties:
        among:
          enum:
          - options
          - plans
        index:
          type: integer
      required:
      - among
      - index
    ListedJob:
      title: ListedJob
      type: object
      properties:
        id:
          type: string
        name:
          type: string
        state:
          type: string
        cause:
          anyOf:
          - type: string
          - type: 'null'
        ended_at:
          anyOf:
          - type: string
          - type: 'null'
        verdict:
          type: string
      required:
      - id
      - name
      - state
      - cause
      - ended_at
      - verdict
    Maintenance:
      title: Maintenance
      type: object
      properties:
        start:
          type: string
        end:
          type: string
        nodes:
          type: string
      required:
      - start
      - end
      - nodes
    MeasuredGpu:
      title: MeasuredGpu
      description: '`slices` is null unless MIG is on. A GPU that cannot be read has
        only `index` and `error`.'
      type: object
      properties:
        name:
          type: string
          maxLength: 100
          pattern: ^[^\x00-\x1f\x7f]*$(?!\n)
          default: ''
        uuid:
          type: string
          maxLength: 100
          pattern: ^[^\x00-\x1f\x7f]*$(?!\n)
          default: ''
        memory_mib:
          anyOf:
          - type: integer
            minimum: 0
            maximum: 4194304
          - type: 'null'
          default: null
        memory_used_mib:
          anyOf:
          - type: integer
            minimum: 0
            maximum: 4194304
          - type: 'null'
          default: null
        processes:
          anyOf:
          - type: array
            items:
              $ref: '#/components/schemas/GpuProcess'
            maxItems: 256
          - type: 'null'
          default: null
        index:
          type: integer
          minimum: 0
          exclusiveMaximum: 64
        error:
          type: string
          maxLength: 300
          pattern: ^[^\x00-\x1f\x7f]*$(?!\n)
          default: ''
        compute_capability:
          type: string
          pattern: ^([1-9][0-9]?\.[0-9])?$(?!\n)
          default: ''
        utilisation:
          anyOf:
          - type: integer
            minimum: 0
            maximum: 100
          - type: 'null'
          default: null
        temperature_c:
          anyOf:
          - type: integer
            minimum: 0
            maximum: 200
          - type: 'null'
          default: null
        power_w:
          anyOf:
          - type: integer
            minimum: 0
            maximum: 10000
          - type: 'null'
          default: null
        ecc_corrected:
          anyOf:
          - type: integer
            minimum: 0
            maximum: 9007199254740992
          - type: 'null'
          default: null
        ecc_uncorrected:
          anyOf:
          - type: integer
            minimum: 0
            maximum: 9007199254740992
          - type: 'null'
          default: null
        slices:
          anyOf:
          - type: array
            items:
              $ref: '#/components/schemas/MigSlice'
            maxItems: 16
          - type: 'null'
          default: null
      required:
      - index
    MeasuredJob:
      title: MeasuredJob
      description: '`vram_mib` is the memory of one card, and `peak_mib` is the most
        that the job used on any one.'
      type: object
      properties:
        id:
          type: string
        array_task:
          anyOf:
          - type: string
          - type: 'null'
        user:
          type: string
        name:
          type: string
        card:
          anyOf:
          - type: string
          - type: 'null'
        gpus:
          type: integer
        vram_mib:
          type: integer
        peak_mib:
          type: integer
        mean_utilisation:
          anyOf:
          - type: number
          - type: 'null'
        first_seen:
          type: string
        last_seen:
          type: string
      required:
      - id
      - array_task
      - user
      - name
      - card
      - gpus
      - vram_mib
      - peak_mib
      - mean_utilisation
      - first_seen
      - last_seen
    MeasuredJobs:
      title: MeasuredJobs
      type: object
      properties:
        cluster:
          type: string
        demo:
          type: boolean
        collected_at:
          anyOf:
          - type: string
          - type: 'null'
        age_seconds:
          anyOf:
          - type: integer
          - type: 'null'
        stale:
          type: boolean
        count:
          type: integer
        next:
          anyOf:
          - type: string
          - type: 'null'
        previous:
          anyOf:
          - type: string
          - type: 'null'
        results:
          type: array
          items:
            $ref: '#/components/schemas/MeasuredJob'
      required:
      - cluster
      - demo
      - collected_at
      - age_seconds
      - stale
      - count
      - next
      - previous
      - results
    MigSlice:
      title: MigSlice
      type: object
      properties:
        name:
          type: string
          maxLength: 100
          pattern: ^[^\x00-\x1f\x7f]*$(?!\n)
          default: ''
        uuid:
          type: string
          maxLength: 100
          pattern: ^[^\x00-\x1f\x7f]*$(?!\n)
          default: ''
        memory_mib:
          anyOf:
          - type: integer
            minimum: 0
            maximum: 4194304
          - type: 'null'
          default: null
        memory_used_mib:
          anyOf:
          - type: integer
            minimum: 0
            maximum: 4194304
          - type: 'null'
          default: null
        processes:
          anyOf:
          - type: array
            items:
              $ref: '#/components/schemas/GpuProcess'
            maxItems: 256
          - type: 'null'
          default: null
        profile:
          type: string
          pattern: ^[a-z0-9.+-]{0,30}$(?!\n)
          default: ''
      required: []
    Nearest:
      title: Nearest
      description: When no card fits, this is the closest request that does. To get
        it, ask again with `changes`.
      type: object
      properties:
        message:
          type: string
        changes:
          type: object
        need:
          type: object
        option:
          $ref: '#/components/schemas/Option'
      required:
      - message
      - changes
      - need
      - option
    NewCard:
      type: object
      properties:
        card:
          type: string
          description: The card's short name in web addresses and in the API. You
            cannot change it later.
          pattern: ^unidentified
          maxLength: 100
        model:
          type: string
          description: The model's name without its memory size, such as A100.
          maxLength: 80
        vendor:
          type: string
          maxLength: 40
        architecture:
          type: string
          maxLength: 40
        vram_mib:
          type: integer
          maximum: 4194304
          minimum: 512
          title: GPU memory (MiB)
          description: Enter the total that nvidia-smi shows, which is often less
            than the advertised size.
        compute_capability:
          description: NVIDIA's version number for the card's features, such as 8.6.
            Leave it empty if the card does not run CUDA.
          oneOf:
          - type: string
            pattern: ^[1-9][0-9]?\.[0-9]$
            maxLength: 4
          - type: string
            maxLength: 0
        is_mig:
          type: boolean
          title: MIG slice
          description: Tick this for a fixed part of a larger card. The advisor never
            offers one for a job with several GPUs.
        fp32_tflops:
          type:
          - number
          - 'null'
          format: double
          maximum: 1000000
          minimum: 0
          description: The card's single-precision speed. If two cards have the same
            size and compute capability, the advisor offers the slower one first.
        fp64_tflops:
          type:
          - number
          - 'null'
          format: double
          maximum: 1000000
          minimum: 0
        description:
          type: string
          maxLength: 2000
      required:
      - card
      - model
      - vram_mib
    Node:
      title: Node
      type: object
      properties:
        name:
          type: string
        state:
          type: string
        reason:
          type: string
        description:
          type: string
        driver:
          anyOf:
          - type: string
          - type: 'null'
        cpus:
          type: integer
        cpus_allocated:
          type: integer
        cpu_load:
          anyOf:
          - type: number
          - type: 'null'
        memory_mib:
          type: integer
        free_memory_mib:
          anyOf:
          - type: integer
          - type: 'null'
        os_free_memory_mib:
          anyOf:
          - type: integer
          - type: 'null'
        features:
          type: array
          items:
            type: string
        partitions:
          type: array
          items:
            type: string
        totals:
          $ref: '#/components/schemas/Counts'
        gpus:
          type: array
          items:
            $ref: '#/components/schemas/GpuGroup'
      required:
      - name
      - state
      - reason
      - description
      - driver
      - cpus
      - cpus_allocated
      - cpu_load
      - memory_mib
      - free_memory_mib
      - os_free_memory_mib
      - features
      - partitions
      - totals
      - gpus
    NodePage:
      title: NodePage
      type: object
      properties:
        cluster:
          type: string
        demo:
          type: boolean
        collected_at:
          anyOf:
          - type: string
          - type: 'null'
        age_seconds:
          anyOf:
          - type: integer
          - type: 'null'
        stale:
          type: boolean
        count:
          type: integer
        next:
          anyOf:
          - type: string
          - type: 'null'
        previous:
          anyOf:
          - type: string
          - type: 'null'
        results:
          type: array
          items:
            $ref: '#/components/schemas/Node'
      required:
      - cluster
      - demo
      - collected_at
      - age_seconds
      - stale
      - count
      - next
      - previous
      - results
    NodeReply:
      title: NodeReply
      type: object
      properties:
        name:
          type: string
        state:
          type: string
        reason:
          type: string
        description:
          type: string
        driver:
          anyOf:
          - type: string
          - type: 'null'
        cpus:
          type: integer
        cpus_allocated:
          type: integer
        cpu_load:
          anyOf:
          - type: number
          - type: 'null'
        memory_mib:
          type: integer
        free_memory_mib:
          anyOf:
          - type: integer
          - type: 'null'
        os_free_memory_mib:
          anyOf:
          - type: integer
          - type: 'null'
        features:
          type: array
          items:
            type: string
        partitions:
          type: array
          items:
            type: string
        totals:
          $ref: '#/components/schemas/Counts'
        gpus:
          type: array
          items:
            $ref: '#/components/schemas/GpuGroup'
        cluster:
          type: string
        demo:
          type: boolean
        collected_at:
          anyOf:
          - type: string
          - type: 'null'
        age_seconds:
          anyOf:
          - type: integer
          - type: 'null'
        stale:
          type: boolean
      required:
      - name
      - state
      - reason
      - description
      - driver
      - cpus
      - cpus_allocated
      - cpu_load
      - memory_mib
      - free_memory_mib
      - os_free_memory_mib
      - features
      - partitions
      - totals
      - gpus
      - cluster
      - demo
      - collected_at
      - age_seconds
      - stale
    NodeReport:
      title: NodeReport
      description: Unknown fields are ignored, so that agents can be newer than the
        portal.
      type: object
      properties:
        node:
          type: string
          maxLength: 200
          minLength: 1
          pattern: ^[^\x00-\x1f\x7f]*$(?!\n)
        error:
          type: string
          maxLength: 300
          pattern: ^[^\x00-\x1f\x7f]*$(?!\n)
          default: ''
        driver:
          type: string
          pattern: ^([0-9]{3,4}(\.[0-9]{1,4}){0,2})?$(?!\n)
          default: ''
        cuda:
          type: string
          pattern: ^([0-9]{1,3}\.[0-9]{1,2})?$(?!\n)
          default: ''
        gpus:
          type: array
          items:
            $ref: '#/components/schemas/MeasuredGpu'
          maxItems: 64
          default: []
      required:
      - node
    NotFree:
      title: NotFree
      type: object
      properties:
        gpus:
          type: integer
        reason:
          type: string
      required:
      - gpus
      - reason
    Option:
      title: Option
      description: '`speed` is a rough figure for this kind of work, or null. An A100
        80 GB has 1.'
      type: object
      properties:
        partition:
          type: string
        other_partitions:
          type: array
          items:
            type: string
        gpus:
          type: integer
        cpus:
          type: integer
        mem_gb:
          type: number
        nodes:
          type: integer
        time:
          type: string
        defaults:
          type: array
          items:
            type: string
        starts_now:
          anyOf:
          - type: boolean
          - type: 'null'
        why_wait:
          anyOf:
          - $ref: '#/components/schemas/Reason'
          - type: 'null'
        estimated_wait:
          anyOf:
          - $ref: '#/components/schemas/WaitEstimate'
          - type: 'null'
        longest_time_now:
          anyOf:
          - type: string
          - type: 'null'
        gpus_left:
          anyOf:
          - type: integer
          - type: 'null'
        preemptible:
          type: boolean
        preemption:
          anyOf:
          - $ref: '#/components/schemas/Preemption'
          - type: 'null'
        other_cpus:
          anyOf:
          - type: string
          - type: 'null'
        billing:
          anyOf:
          - type: integer
          - type: 'null'
        cost:
          anyOf:
          - $ref: '#/components/schemas/Cost'
          - type: 'null'
        args:
          type: array
          items:
            type: string
        srun:
          type: string
        sbatch:
          type: string
        chain:
          anyOf:
          - type: string
          - type: 'null'
        snippet:
          anyOf:
          - type: string
          - type: 'null'
        notes:
          type: array
          items:
            type: string
        card:
          type: string
        name:
          type: string
        gres:
          type: string
        vram_mib:
          type: integer
        compute_capability:
          anyOf:
          - type: string
          - type: 'null'
        speed:
          anyOf:
          - type: number
          - type: 'null'
      required:
      - partition
      - other_partitions
      - gpus
      - cpus
      - mem_gb
      - nodes
      - time
      - defaults
      - starts_now
      - why_wait
      - estimated_wait
      - longest_time_now
      - gpus_left
      - preemptible
      - preemption
      - other_cpus
      - billing
      - cost
      - args
      - srun
      - sbatch
      - chain
      - snippet
      - notes
      - card
      - name
      - gres
      - vram_mib
      - compute_capability
      - speed
    Partition:
      title: Partition
      type: object
      properties:
        name:
          type: string
        state:
          type: string
        public:
          type: boolean
        access:
          type: string
        audience:
          type: string
        note:
          type: string
        max_minutes:
          anyOf:
          - type: integer
          - type: 'null'
        max_nodes:
          anyOf:
          - type: integer
          - type: 'null'
        whole_node:
          type: boolean
        qos:
          type: string
        cards:
          type: array
          items:
            type: string
        totals:
          $ref: '#/components/schemas/Counts'
        rules:
          type: array
          items:
            $ref: '#/components/schemas/SiteRule'
      required:
      - name
      - state
      - public
      - access
      - audience
      - note
      - max_minutes
      - max_nodes
      - whole_node
      - qos
      - cards
      - totals
      - rules
    PartitionPage:
      title: PartitionPage
      type: object
      properties:
        cluster:
          type: string
        demo:
          type: boolean
        collected_at:
          anyOf:
          - type: string
          - type: 'null'
        age_seconds:
          anyOf:
          - type: integer
          - type: 'null'
        stale:
          type: boolean
        count:
          type: integer
        next:
          anyOf:
          - type: string
          - type: 'null'
        previous:
          anyOf:
          - type: string
          - type: 'null'
        results:
          type: array
          items:
            $ref: '#/components/schemas/Partition'
      required:
      - cluster
      - demo
      - collected_at
      - age_seconds
      - stale
      - count
      - next
      - previous
      - results
    PartitionReply:
      title: PartitionReply
      type: object
      properties:
        name:
          type: string
        state:
          type: string
        public:
          type: boolean
        access:
          type: string
        audience:
          type: string
        note:
          type: string
        max_minutes:
          anyOf:
          - type: integer
          - type: 'null'
        max_nodes:
          anyOf:
          - type: integer
          - type: 'null'
        whole_node:
          type: boolean
        qos:
          type: string
        cards:
          type: array
          items:
            type: string
        totals:
          $ref: '#/components/schemas/Counts'
        rules:
          type: array
          items:
            $ref: '#/components/schemas/SiteRule'
        cluster:
          type: string
        demo:
          type: boolean
        collected_at:
          anyOf:
          - type: string
          - type: 'null'
        age_seconds:
          anyOf:
          - type: integer
          - type: 'null'
        stale:
          type: boolean
      required:
      - name
      - state
      - public
      - access
      - audience
      - note
      - max_minutes
      - max_nodes
      - whole_node
      - qos
      - cards
      - totals
      - rules
      - cluster
      - demo
      - collected_at
      - age_seconds
      - stale
    PatchedCardEdit:
      type: object
      properties:
        model:
          type: string
          description: The model's name without its memory size, such as A100.
          maxLength: 80
        vendor:
          type: string
          maxLength: 40
        architecture:
          type: string
          maxLength: 40
        vram_mib:
          type: integer
          maximum: 4194304
          minimum: 512
          title: GPU memory (MiB)
          description: Enter the total that nvidia-smi shows, which is often less
            than the advertised size.
        compute_capability:
          description: NVIDIA's version number for the card's features, such as 8.6.
            Leave it empty if the card does not run CUDA.
          oneOf:
          - type: string
            pattern: ^[1-9][0-9]?\.[0-9]$
            maxLength: 4
          - type: string
            maxLength: 0
        is_mig:
          type: boolean
          title: MIG slice
          description: Tick this for a fixed part of a larger card. The advisor never
            offers one for a job with several GPUs.
        fp32_tflops:
          type:
          - number
          - 'null'
          format: double
          maximum: 1000000
          minimum: 0
          description: The card's single-precision speed. If two cards have the same
            size and compute capability, the advisor offers the slower one first.
        fp64_tflops:
          type:
          - number
          - 'null'
          format: double
          maximum: 1000000
          minimum: 0
        description:
          type: string
          maxLength: 2000
    PatchedNodeEdit:
      type: object
      properties:
        description:
          type: string
          maxLength: 2000
        driver:
          oneOf:
          - type: string
            pattern: ^[0-9]{3,4}(\.[0-9]{1,4}){0,2}$
          - type: string
            maxLength: 0
        cards:
          type: object
          additionalProperties:
            type:
            - string
            - 'null'
            maxLength: 100
            pattern: ^[-a-zA-Z0-9_]+$
          description: Maps each GRES type ("" if untyped) to the slug of a card.
            Send null to use the detected card again.
    PatchedPartitionEdit:
      type: object
      properties:
        access:
          enum:
          - unconfirmed
          - public
          - restricted
          type: string
          x-spec-enum-id: d3e101982f55aa5c
          description: |-
            A restricted partition is offered only to users who name it or whom Slurm admits.

            * `unconfirmed` - Unconfirmed: follow Slurm's settings
            * `public` - Public
            * `restricted` - Restricted
        audience:
          type: string
          title: For whom
          description: Tell users who may use a restricted partition, such as "the
            imaging lab".
          maxLength: 200
        note:
          type: string
          description: Users see this note when the advisor suggests the partition.
          maxLength: 2000
        rules:
          type: array
          items:
            $ref: '#/components/schemas/RuleEdit'
          description: These replace all of the partition's rules.
          maxItems: 100
    Plan:
      title: Plan
      description: The work split over several cards, each of which then needs `vram_gb`.
      type: object
      properties:
        partition:
          type: string
        other_partitions:
          type: array
          items:
            type: string
        gpus:
          type: integer
        cpus:
          type: integer
        mem_gb:
          type: number
        nodes:
          type: integer
        time:
          type: string
        defaults:
          type: array
          items:
            type: string
        starts_now:
          anyOf:
          - type: boolean
          - type: 'null'
        why_wait:
          anyOf:
          - $ref: '#/components/schemas/Reason'
          - type: 'null'
        estimated_wait:
          anyOf:
          - $ref: '#/components/schemas/WaitEstimate'
          - type: 'null'
        longest_time_now:
          anyOf:
          - type: string
          - type: 'null'
        gpus_left:
          anyOf:
          - type: integer
          - type: 'null'
        preemptible:
          type: boolean
        preemption:
          anyOf:
          - $ref: '#/components/schemas/Preemption'
          - type: 'null'
        other_cpus:
          anyOf:
          - type: string
          - type: 'null'
        billing:
          anyOf:
          - type: integer
          - type: 'null'
        cost:
          anyOf:
          - $ref: '#/components/schemas/Cost'
          - type: 'null'
        args:
          type: array
          items:
            type: string
        srun:
          type: string
        sbatch:
          type: string
        chain:
          anyOf:
          - type: string
          - type: 'null'
        snippet:
          anyOf:
          - type: string
          - type: 'null'
        notes:
          type: array
          items:
            type: string
        card:
          type: string
        name:
          type: string
        gres:
          type: string
        vram_mib:
          type: integer
        compute_capability:
          anyOf:
          - type: string
          - type: 'null'
        speed:
          anyOf:
          - type: number
          - type: 'null'
        strategy:
          type: string
        vram_gb:
          anyOf:
          - type: number
          - type: 'null'
      required:
      - partition
      - other_partitions
      - gpus
      - cpus
      - mem_gb
      - nodes
      - time
      - defaults
      - starts_now
      - why_wait
      - estimated_wait
      - longest_time_now
      - gpus_left
      - preemptible
      - preemption
      - other_cpus
      - billing
      - cost
      - args
      - srun
      - sbatch
      - chain
      - snippet
      - notes
      - card
      - name
      - gres
      - vram_mib
      - compute_capability
      - speed
      - strategy
      - vram_gb
    Preemption:
      title: Preemption
      description: '`mode` is null where Slurm does not tell it.'
      type: object
      properties:
        mode:
          anyOf:
          - enum:
            - cancel
            - requeue
            - suspend
          - type: 'null'
        grace_seconds:
          type: integer
      required:
      - mode
      - grace_seconds
    Preset:
      title: Preset
      type: object
      properties:
        slug:
          type: string
        name:
          type: string
        description:
          type: string
        source:
          type: string
        need:
          type: object
      required:
      - slug
      - name
      - description
      - source
      - need
    PresetPage:
      title: PresetPage
      type: object
      properties:
        cluster:
          type: string
        demo:
          type: boolean
        collected_at:
          anyOf:
          - type: string
          - type: 'null'
        age_seconds:
          anyOf:
          - type: integer
          - type: 'null'
        stale:
          type: boolean
        count:
          type: integer
        next:
          anyOf:
          - type: string
          - type: 'null'
        previous:
          anyOf:
          - type: string
          - type: 'null'
        results:
          type: array
          items:
            $ref: '#/components/schemas/Preset'
      required:
      - cluster
      - demo
      - collected_at
      - age_seconds
      - stale
      - count
      - next
      - previous
      - results
    Problem:
      title: Problem
      type: object
      properties:
        code:
          type: string
        message:
          type: string
        fields:
          type: object
          additionalProperties:
            type: array
            items:
              type: string
          default: {}
      required:
      - code
      - message
    QuestionInput:
      type: object
      description: What your job needs or what it will run, and what goes into its
        script. Every field is optional.
      properties:
        vram_gb:
          type:
          - number
          - string
          - 'null'
          examples:
          - 24
          - 24G
          title: GPU memory
          description: The GPU memory that you need on each card, in GiB. It replaces
            an estimate.
        gpus:
          type:
          - integer
          - 'null'
          maximum: 1024
          minimum: 1
          description: 'The GPUs on each node. Default: 1.'
        cpus:
          type:
          - integer
          - 'null'
          maximum: 16384
          minimum: 1
          description: 'The CPUs on each node. Default: 4 per GPU.'
        mem_gb:
          type:
          - number
          - string
          - 'null'
          examples:
          - 24
          - 24G
          title: System RAM
          description: The system RAM on each node, in GiB.
        nodes:
          type:
          - integer
          - 'null'
          maximum: 10000
          minimum: 1
          description: 'The number of nodes. Default: 1.'
        time:
          type:
          - string
          - integer
          - 'null'
          examples:
          - 2h
          - 1-12:00:00
          description: 'The time limit, such as 2h, 90m or 1-12:00:00. A number alone
            is minutes. Default: 2h.'
        min_compute_capability:
          type:
          - string
          - number
          - 'null'
          examples:
          - '8.0'
          title: Minimum compute capability
        card:
          type:
          - string
          - 'null'
          description: Give a card's slug, such as a100-80gb, to get only that card.
          maxLength: 100
        vendor:
          enum:
          - nvidia
          - amd
          - null
          type:
          - string
          - 'null'
          description: |-
            * `nvidia` - nvidia
            * `amd` - amd
          x-spec-enum-id: 14be03e67e031ca8
        architecture:
          enum:
          - x86_64
          - aarch64
          - ppc64le
          - null
          type:
          - string
          - 'null'
          x-spec-enum-id: 7f82d4a63183c535
          title: CPU architecture
          description: |-
            The CPUs that your software is built for. Default: those of most nodes.

            * `x86_64` - x86_64
            * `aarch64` - aarch64
            * `ppc64le` - ppc64le
        precision:
          type:
          - string
          - 'null'
          examples:
          - fp32
          - tf32
          - fp16
          - fp16-mixed
          - bf16
          - bf16-mixed
          - fp8
          - fp4
          - fp64
        software:
          type:
          - array
          - 'null'
          items:
            type: string
            maxLength: 200
          description: What the card must be able to run, such as pytorch==2.14+cu126
            or cuda==7.5.
        partitions:
          type:
          - array
          - 'null'
          items:
            type: string
            maxLength: 200
          description: 'The partitions that you may use. Default: the public ones
            and, if you sign in, your own.'
        account:
          oneOf:
          - type:
            - string
            - 'null'
            pattern: ^[A-Za-z0-9_][A-Za-z0-9_.@+-]*$
            maxLength: 100
          - type: string
            maxLength: 0
        qos:
          oneOf:
          - type:
            - string
            - 'null'
            pattern: ^[A-Za-z0-9_][A-Za-z0-9_.@+-]*$
            maxLength: 100
          - type: string
            maxLength: 0
        options:
          type:
          - string
          - 'null'
          title: Other Slurm options
          description: Slurm options that have no field here, such as `--ntasks-per-node=4
            --constraint=intel`.
          maxLength: 1000
        x11:
          type:
          - boolean
          - 'null'
          description: Adds --x11 to `srun`, so that your program can open windows.
        model:
          type:
          - string
          - number
          - object
          - 'null'
          examples:
          - Llama-3.1-8B
          - 13B
          title: What will you run?
          description: A model's name, parameter count or config.json. The advisor
            also takes an application.
        ask_hub:
          type:
          - boolean
          - 'null'
          title: Ask the model hub
          description: Allows the portal to send a model's `org/name` that it does
            not know to the model hub.
        task:
          enum:
          - inference
          - lora
          - qlora
          - full
          - null
          type:
          - string
          - 'null'
          x-spec-enum-id: 684c876631bc5db6
          description: |-
            What you do with the model. Default: inference.

            * `inference` - inference
            * `lora` - lora
            * `qlora` - qlora
            * `full` - full
        quantization:
          enum:
          - int4
          - int8
          - fp8
          - none
          - null
          type:
          - string
          - 'null'
          description: |-
            * `int4` - int4
            * `int8` - int8
            * `fp8` - fp8
            * `none` - none
          x-spec-enum-id: da84abae32c0bc6a
        batch_size:
          type:
          - integer
          - 'null'
          maximum: 65536
          minimum: 1
          description: 'How many sequences or images go in at once. Default: 1.'
        sequence_length:
          type:
          - integer
          - 'null'
          maximum: 16777216
          minimum: 1
          description: 'The tokens in a prompt and its reply. Default: 2048, or the
            model''s limit if lower.'
        image_size:
          type:
          - integer
          - 'null'
          maximum: 16384
          minimum: 1
          description: 'An image''s side in pixels. Default: the model''s own.'
        gradient_checkpointing:
          type:
          - boolean
          - 'null'
        optimizer:
          enum:
          - adamw
          - adamw8bit
          - adafactor
          - sgd
          - null
          type:
          - string
          - 'null'
          x-spec-enum-id: 6acbea9c4e096be5
          description: |-
            Default: adamw.

            * `adamw` - adamw
            * `adamw8bit` - adamw8bit
            * `adafactor` - adafactor
            * `sgd` - sgd
        lora_rank:
          type:
          - integer
          - 'null'
          maximum: 1024
          minimum: 1
          description: 'Default: 16.'
        job_name:
          type:
          - string
          - 'null'
          maxLength: 100
        command:
          type:
          - string
          - 'null'
          description: What the batch script runs, on one line.
          maxLength: 1000
        launcher:
          enum:
          - single
          - torchrun
          - tasks
          - null
          type:
          - string
          - 'null'
          x-spec-enum-id: 390ab21ea0c6fae9
          title: Launch
          description: |-
            How your command starts: as one process (`single`), with `torchrun`, or once for each GPU (`tasks`), as MPI programs need.

            * `single` - single
            * `torchrun` - torchrun
            * `tasks` - tasks
        environment:
          type:
          - string
          - 'null'
          description: What to activate first, such as `conda myenv`, `venv ~/myenv`
            or `module cuda/12.6`. It replaces the site's default; `none` asks for
            no environment.
          maxLength: 500
        container:
          type:
          - string
          - 'null'
          description: An Apptainer image to run the commands in.
          maxLength: 500
        array:
          type:
          - integer
          - 'null'
          maximum: 1000
          minimum: 1
          description: How many runs to submit as one job array.
        prepare:
          type:
          - string
          - 'null'
          title: Before
          description: A command to run first, in a job without a GPU.
          maxLength: 1000
        analyse:
          type:
          - string
          - 'null'
          title: After
          description: A command to run afterwards, in a job without a GPU.
          maxLength: 1000
        preset:
          type:
          - string
          - 'null'
          description: A preset's slug. It fills the fields left blank.
          maxLength: 100
        app:
          type:
          - string
          - 'null'
          title: Application
          description: An application, such as GROMACS or Whisper small. It fills
            the fields left blank.
          maxLength: 300
        size:
          type:
          - integer
          - 'null'
          maximum: 1000000000000
          minimum: 1
          format: int64
          description: The size of your input, in the application's `size_unit`, such
            as tokens.
        fastest:
          type:
          - boolean
          - 'null'
          description: Recommend the card that would finish first, not the smallest.
        mode:
          enum:
          - interactive
          - batch
          - jupyter
          - snakemake
          - submitit
          - nextflow
          - null
          type:
          - string
          - 'null'
          x-spec-enum-id: aa6644dcdd76117c
          title: Run it as
          description: |-
            How you will submit the job. For Jupyter or a workflow tool, use each option's `snippet`.

            * `interactive` - interactive
            * `batch` - batch
            * `jupyter` - jupyter
            * `snakemake` - snakemake
            * `submitit` - submitit
            * `nextflow` - nextflow
    Reason:
      title: Reason
      type: object
      properties:
        code:
          type: string
        message:
          type: string
      required:
      - code
      - message
    Receipt:
      title: Receipt
      description: '`changed` is true when the report altered a lasting fact: a card,
        its memory or the driver.'
      type: object
      properties:
        cluster:
          type: string
        demo:
          type: boolean
        collected_at:
          anyOf:
          - type: string
          - type: 'null'
        age_seconds:
          anyOf:
          - type: integer
          - type: 'null'
        stale:
          type: boolean
        node:
          type: string
        changed:
          type: boolean
      required:
      - cluster
      - demo
      - collected_at
      - age_seconds
      - stale
      - node
      - changed
    Record:
      title: Record
      description: '`cpus` and the RAM are for each node. A null figure of use was
        not measured.'
      type: object
      properties:
        id:
          type: string
        started_at:
          anyOf:
          - type: string
          - type: 'null'
        ended_at:
          type: string
        seconds:
          type: integer
        time_limit_minutes:
          anyOf:
          - type: integer
          - type: 'null'
        signal:
          anyOf:
          - type: integer
          - type: 'null'
        partition:
          type: string
        hosts:
          type: string
        nodes:
          type: integer
        card:
          anyOf:
          - type: string
          - type: 'null'
        gpus:
          type: integer
        cpus:
          anyOf:
          - type: integer
          - type: 'null'
        cpu_seconds:
          anyOf:
          - type: integer
          - type: 'null'
        memory_mib:
          anyOf:
          - type: integer
          - type: 'null'
        peak_ram_mib:
          anyOf:
          - type: integer
          - type: 'null'
        ram_includes_cache:
          type: boolean
        gpus_measured_by:
          anyOf:
          - type: string
          - type: 'null'
        vram_mib:
          anyOf:
          - type: integer
          - type: 'null'
        peak_gpu_mib:
          anyOf:
          - type: integer
          - type: 'null'
        mean_utilisation:
          anyOf:
          - type: number
          - type: 'null'
      required:
      - id
      - started_at
      - ended_at
      - seconds
      - time_limit_minutes
      - signal
      - partition
      - hosts
      - nodes
      - card
      - gpus
      - cpus
      - cpu_seconds
      - memory_mib
      - peak_ram_mib
      - ram_includes_cache
      - gpus_measured_by
      - vram_mib
      - peak_gpu_mib
      - mean_utilisation
    Rejected:
      title: Rejected
      type: object
      properties:
        card:
          type: string
        name:
          type: string
        vram_mib:
          anyOf:
          - type: integer
          - type: 'null'
        compute_capability:
          anyOf:
          - type: string
          - type: 'null'
        reasons:
          type: array
          items:
            $ref: '#/components/schemas/Reason'
      required:
      - card
      - name
      - vram_mib
      - compute_capability
      - reasons
    Remedy:
      title: Remedy
      type: object
      properties:
        message:
          type: string
        need:
          type: object
        option:
          anyOf:
          - $ref: '#/components/schemas/Option'
          - type: 'null'
      required:
      - message
      - need
      - option
    RightSizing:
      title: RightSizing
      type: object
      properties:
        cluster:
          type: string
        demo:
          type: boolean
        collected_at:
          anyOf:
          - type: string
          - type: 'null'
        age_seconds:
          anyOf:
          - type: integer
          - type: 'null'
        stale:
          type: boolean
        job:
          $ref: '#/components/schemas/MeasuredJob'
        message:
          type: string
        notes:
          type: array
          items:
            type: string
        smaller:
          anyOf:
          - $ref: '#/components/schemas/Option'
          - type: 'null'
        advisor_url:
          anyOf:
          - type: string
          - type: 'null'
      required:
      - cluster
      - demo
      - collected_at
      - age_seconds
      - stale
      - job
      - message
      - notes
      - smaller
      - advisor_url
    RuleEdit:
      type: object
      properties:
        card:
          type:
          - string
          - 'null'
          description: The card's short name in web addresses and in the API. You
            cannot change it later.
        account:
          oneOf:
          - type: string
            pattern: ^[A-Za-z0-9_][A-Za-z0-9_.@+-]*$
            maxLength: 100
          - type: string
            maxLength: 0
        needs_account:
          type: boolean
          title: Users must name their own account
        qos:
          oneOf:
          - type: string
            pattern: ^[A-Za-z0-9_][A-Za-z0-9_.@+-]*$
            maxLength: 100
          - type: string
            maxLength: 0
        gpu_option:
          enum:
          - gres
          - gpus
          - gpus-per-node
          type: string
          description: |-
            * `gres` - --gres=gpu:TYPE:N
            * `gpus` - --gpus=TYPE:N
            * `gpus-per-node` - --gpus-per-node=TYPE:N
          x-spec-enum-id: f36ec26c568a4ccb
          title: Option that requests GPUs
        select_by:
          enum:
          - simplest
          - type
          - feature
          type: string
          description: |-
            * `simplest` - whatever is simplest
            * `type` - GRES type, always
            * `feature` - feature, where that is safe
          x-spec-enum-id: 9f4d746cbf2d8ae8
          title: Choose the card by
        extra_gres:
          oneOf:
          - type: string
            pattern: ^(?:(?!gpu\b)[A-Za-z][\w.:-]*+(?:,(?!$)|$))+$
            maxLength: 200
          - type: string
            maxLength: 0
        extra_options:
          type: string
          description: Long sbatch options to add to every request, separated by spaces.
            {gpus} stands for the number of GPUs per node.
          maxLength: 500
        multi_gpu_options:
          type: string
          title: Extra options for multi-GPU jobs
          maxLength: 500
        whole_node:
          type: boolean
          title: Jobs get whole nodes
        fixed_memory:
          type: boolean
          title: 'The site sets the RAM: leave out --mem'
        cpus_per_gpu:
          type:
          - integer
          - 'null'
          maximum: 1000000
          minimum: 1
          title: Default CPUs per GPU
        mem_gb_per_gpu:
          type:
          - number
          - 'null'
          format: double
          maximum: 1000000
          minimum: 0.1
          title: Default RAM per GPU (GB)
        max_cpus_per_gpu:
          type:
          - integer
          - 'null'
          maximum: 1000000
          minimum: 1
        max_mem_gb_per_gpu:
          type:
          - number
          - 'null'
          format: double
          maximum: 1000000
          minimum: 0.1
          title: Max RAM per GPU (GB)
        min_gpus:
          type:
          - integer
          - 'null'
          maximum: 1000000
          minimum: 1
          title: Min GPUs per job
        max_gpus:
          type:
          - integer
          - 'null'
          maximum: 1000000
          minimum: 1
          title: Max GPUs per job
        max_nodes:
          type:
          - integer
          - 'null'
          maximum: 1000000
          minimum: 1
          title: Max nodes per job
        min_minutes:
          type:
          - integer
          - 'null'
          maximum: 1000000
          minimum: 1
          title: Min time limit (minutes)
        max_minutes:
          type:
          - integer
          - 'null'
          maximum: 1000000
          minimum: 1
          title: Max time limit (minutes)
    Saving:
      title: Saving
      description: With `changes` to the workload, a smaller or a free card would
        do.
      type: object
      properties:
        message:
          type: string
        changes:
          type: object
        card:
          type: string
      required:
      - message
      - changes
      - card
    SiteRule:
      title: SiteRule
      description: How a site wants GPUs asked for, where Slurm does not publish it.
        Blank means no rule.
      type: object
      properties:
        card:
          type: string
          default: ''
        account:
          type: string
          default: ''
        needs_account:
          type: boolean
          default: false
        qos:
          type: string
          default: ''
        gpu_option:
          type: string
          default: gres
        select_by:
          type: string
          default: simplest
        extra_gres:
          type: string
          default: ''
        extra_options:
          type: string
          default: ''
        multi_gpu_options:
          type: string
          default: ''
        whole_node:
          type: boolean
          default: false
        fixed_memory:
          type: boolean
          default: false
        cpus_per_gpu:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        mem_gb_per_gpu:
          anyOf:
          - type: number
          - type: 'null'
          default: null
        max_cpus_per_gpu:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        max_mem_gb_per_gpu:
          anyOf:
          - type: number
          - type: 'null'
          default: null
        min_gpus:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        max_gpus:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        max_nodes:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        min_minutes:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        max_minutes:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
      required: []
    Sweep:
      title: Sweep
      description: |-
        One request for a whole array. It can land on any of `cards`, of which `card` is the smallest.

        `at_once` is how many tasks start together, and `ends_in_seconds` when the last would reach its time
        limit. Each is null if the portal cannot tell. `cost` is that of all the tasks.
      type: object
      properties:
        partition:
          type: string
        other_partitions:
          type: array
          items:
            type: string
        gpus:
          type: integer
        cpus:
          type: integer
        mem_gb:
          type: number
        nodes:
          type: integer
        time:
          type: string
        defaults:
          type: array
          items:
            type: string
        starts_now:
          anyOf:
          - type: boolean
          - type: 'null'
        why_wait:
          anyOf:
          - $ref: '#/components/schemas/Reason'
          - type: 'null'
        estimated_wait:
          anyOf:
          - $ref: '#/components/schemas/WaitEstimate'
          - type: 'null'
        longest_time_now:
          anyOf:
          - type: string
          - type: 'null'
        gpus_left:
          anyOf:
          - type: integer
          - type: 'null'
        preemptible:
          type: boolean
        preemption:
          anyOf:
          - $ref: '#/components/schemas/Preemption'
          - type: 'null'
        other_cpus:
          anyOf:
          - type: string
          - type: 'null'
        billing:
          anyOf:
          - type: integer
          - type: 'null'
        cost:
          anyOf:
          - $ref: '#/components/schemas/Cost'
          - type: 'null'
        args:
          type: array
          items:
            type: string
        srun:
          type: string
        sbatch:
          type: string
        chain:
          anyOf:
          - type: string
          - type: 'null'
        snippet:
          anyOf:
          - type: string
          - type: 'null'
        notes:
          type: array
          items:
            type: string
        card:
          type: string
        name:
          type: string
        gres:
          type: string
        vram_mib:
          type: integer
        compute_capability:
          anyOf:
          - type: string
          - type: 'null'
        speed:
          anyOf:
          - type: number
          - type: 'null'
        cards:
          type: array
          items:
            type: string
        tasks:
          type: integer
        at_once:
          anyOf:
          - type: integer
          - type: 'null'
        ends_in_seconds:
          anyOf:
          - type: integer
          - type: 'null'
      required:
      - partition
      - other_partitions
      - gpus
      - cpus
      - mem_gb
      - nodes
      - time
      - defaults
      - starts_now
      - why_wait
      - estimated_wait
      - longest_time_now
      - gpus_left
      - preemptible
      - preemption
      - other_cpus
      - billing
      - cost
      - args
      - srun
      - sbatch
      - chain
      - snippet
      - notes
      - card
      - name
      - gres
      - vram_mib
      - compute_capability
      - speed
      - cards
      - tasks
      - at_once
      - ends_in_seconds
    Totals:
      title: Totals
      description: |-
        `available` is what anyone gets now by repeating the advisor's default request for each card in turn.

        It is less than the sum of the cards' figures where two cards need the same CPUs or memory.
      type: object
      properties:
        total:
          type: integer
        free:
          type: integer
        allocated:
          type: integer
        stranded:
          type: integer
        reserved:
          type: integer
        unavailable:
          type: integer
        unknown:
          type: integer
        free_public:
          type: integer
        available:
          type: integer
        gpu_nodes:
          type: integer
      required:
      - total
      - free
      - allocated
      - stranded
      - reserved
      - unavailable
      - unknown
      - free_public
      - available
      - gpu_nodes
    UsablePartition:
      title: UsablePartition
      type: object
      properties:
        name:
          type: string
        account:
          anyOf:
          - type: string
          - type: 'null'
        qos:
          anyOf:
          - type: string
          - type: 'null'
        gpu_limits:
          type: array
          items:
            $ref: '#/components/schemas/GpuLimit'
      required:
      - name
      - account
      - qos
      - gpu_limits
    UseSoFar:
      title: UseSoFar
      description: What a running job has used of its GPUs, and what to try. A null
        figure was not measured.
      type: object
      properties:
        verdict:
          enum:
          - idle
          - low-use
          - memory-only
          - not-measured
          - starting
          - too-few-cpus
          - unused-gpus
          - working
        message:
          type: string
        advice:
          type: array
          items:
            type: string
        first_measured_at:
          anyOf:
          - type: string
          - type: 'null'
        last_measured_at:
          anyOf:
          - type: string
          - type: 'null'
        vram_mib:
          anyOf:
          - type: integer
          - type: 'null'
        peak_gpu_mib:
          anyOf:
          - type: integer
          - type: 'null'
        mean_utilisation:
          anyOf:
          - type: number
          - type: 'null'
        gpus_in_use:
          anyOf:
          - type: integer
          - type: 'null'
      required:
      - verdict
      - message
      - advice
      - first_measured_at
      - last_measured_at
      - vram_mib
      - peak_gpu_mib
      - mean_utilisation
      - gpus_in_use
    UsualHour:
      title: UsualHour
      description: |-
        `weekday` is 0 on Monday. `share_any_free` is the share of the time with a free public GPU.

        `share_any_available` and `available` say the same of what the front page called free.
      type: object
      properties:
        weekday:
          type: integer
        hour:
          type: integer
        share_any_free:
          anyOf:
          - type: number
          - type: 'null'
        free_public:
          anyOf:
          - type: number
          - type: 'null'
        share_any_available:
          anyOf:
          - type: number
          - type: 'null'
        available:
          anyOf:
          - type: number
          - type: 'null'
      required:
      - weekday
      - hour
      - share_any_free
      - free_public
      - share_any_available
      - available
    WaitEstimate:
      title: WaitEstimate
      description: |-
        The wait is an estimate, not a promise.

        `seconds` is the median wait. Nine jobs in ten like this one start within `at_most_seconds`, which is
        null while the site's record is too short; `seconds` then follows from the jobs' time limits.
      type: object
      properties:
        seconds:
          type: integer
        at_most_seconds:
          anyOf:
          - type: integer
          - type: 'null'
        basis:
          type: string
      required:
      - seconds
      - at_most_seconds
      - basis
  securitySchemes:
    cookieAuth:
      type: apiKey
      in: cookie
      name: gpu_portal_session
    token:
      type: http
      scheme: bearer
