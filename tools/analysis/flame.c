/* Merges the stacks of allocations and waits, and the paths of scopes, into a tree of names. */
#include "tools/analysis/flame.h"

#include "common/format/environment.h"
#include "tools/analysis/handlers.h"

const char *const weight_names[WEIGHTS + 1] = {"allocations", "bytes", "peak", "leaked", "wait",
                                               "idle",        "time",  "cpu",  "wall",   NULL};

struct builder {
  struct dict *nodes;
  struct analysis *analysis;
  struct map labels; /* By frame. */
  bool by_line;
  struct map *leaves; /* May be NULL. */
};

static struct flame_node *as_leaf(struct builder *builder, const void *subject,
                                  struct flame_node *node) {
  if (builder->leaves)
    map_put(builder->leaves, (uintptr_t)subject + 1)->pointer = node;
  return node;
}

static struct flame_node *child_at(struct builder *builder, struct flame_node *parent,
                                   const char *name, const char *file, unsigned line) {
  const uintptr_t key[] = {(uintptr_t)parent, (uintptr_t)name, (uintptr_t)file, line};
  struct flame_node *node = dict_get(builder->nodes, key, sizeof key, sizeof *node, NULL);
  node->parent = parent;
  node->name = name;
  node->file = file;
  node->line = line;
  return node;
}

static struct flame_node *child_of(struct builder *builder, struct flame_node *parent,
                                   const char *name) {
  return child_at(builder, parent, name, NULL, 0);
}

/* Nodes merge by the address of their name, so all names must come from one dict. */
static const char *shared(struct builder *builder, const char *name) {
  return dict_string(&builder->analysis->texts, name);
}

static struct flame_node *program_node(struct builder *builder, const char *name) {
  struct flame_node *node = child_of(builder, NULL, shared(builder, name));
  node->is_program = true;
  return node;
}

static struct flame_node *add_frame(struct builder *builder, struct flame_node *parent,
                                    const struct frame *frame) {
  if (frame->outer)
    parent = add_frame(builder, parent, frame->outer);
  struct map_entry *label = map_put(&builder->labels, (uintptr_t)frame);
  if (!label->pointer)
    label->pointer = (void *)shared(builder, frame_label(builder->analysis, frame));
  struct flame_node *node =
      builder->by_line && frame->file
          ? child_at(builder, parent, label->pointer, shared(builder, frame->file), frame->line)
          : child_of(builder, parent, label->pointer);
  node->is_function = frame->function && frame->module;
  return node;
}

/* Leaves out the frames that start a program or a thread, unless there are no others. */
static size_t own_depth(const struct stack *stack) {
  for (size_t depth = stack->depth; depth; depth--)
    for (const struct frame *frame = place_frame(stack->places[depth - 1]); frame;
         frame = frame->outer)
      if (!frame->standard)
        return depth;
  return stack->depth;
}

static struct flame_node *add_frames(struct builder *builder, struct flame_node *node,
                                     const struct stack *stack) {
  for (size_t i = own_depth(stack); i--;)
    node = add_frame(builder, node, place_frame(stack->places[i]));
  return node;
}

static struct flame_node *add_stack(struct builder *builder, const struct stack *stack) {
  return add_frames(builder, program_node(builder, stack->program), stack);
}

static void add_heap(struct builder *builder) {
  const struct memory *memory = &builder->analysis->memory;
  for (size_t i = 0; i < memory->use_count; i++) {
    const struct heap_use *use = &memory->uses[i];
    if (!use->allocations && !use->peak_bytes)
      continue;
    struct flame_node *node = use->stack ? add_stack(builder, use->stack)
                                         : child_of(builder, NULL, shared(builder, "(no stack)"));
    as_leaf(builder, use->stack, node);
    node->self[WEIGHT_ALLOCATIONS] += use->allocations;
    node->self[WEIGHT_BYTES] += use->bytes;
    node->self[WEIGHT_PEAK] += builder->analysis->covered.lacks_peak ? 0 : use->peak_bytes;
    node->self[WEIGHT_LEAKED] += use->leaked_bytes;
  }
}

/* The lock is the last frame. Without a stack, the thread stands in for one. */
static void add_waits(struct builder *builder) {
  DICT_EACH(const struct waiter, waiter, builder->analysis->waiters) {
    const struct lock *lock = waiter->lock;
    struct flame_node *node = waiter->stack ? add_stack(builder, waiter->stack)
                                            : program_node(builder, lock->process->name);
    if (!waiter->stack && waiter->thread)
      node = child_of(builder, node, shared(builder, waiter->thread->name));
    node =
        child_of(builder, node, analysis_text(builder->analysis, "%s %s", lock->kind, lock->name));
    as_leaf(builder, waiter, node)->self[lock->idle ? WEIGHT_IDLE : WEIGHT_WAIT] +=
        waiter->sum.wait_ns;
  }
}

/* A run of a scope that overlaps may only have been suspended, so it is no frame. */
static struct flame_node *add_path(struct builder *builder, const struct scope_path *path) {
  struct flame_node *parent = path->parent ? add_path(builder, path->parent) : NULL;
  if (path->scope->overlaps)
    return parent;
  struct flame_node *node = child_of(builder, parent, shared(builder, path->scope->name));
  node->is_function = path->scope->is_function;
  return node;
}

static struct flame_node *add_program(struct builder *builder, const struct image *image) {
  const char *name = lasting_text(builder->analysis, ctfread_trace_env(image->trace, ENV_PROGRAM));
  return program_node(builder, *name ? name : image->process->name);
}

/* An instrumented function is a frame of the stack already. */
static struct flame_node *add_scopes(struct builder *builder, struct flame_node *node,
                                     const struct scope_path *path) {
  if (!path)
    return node;
  node = add_scopes(builder, node, path->parent);
  return path->scope->overlaps || path->scope->is_function
             ? node
             : child_of(builder, node,
                        analysis_text(builder->analysis, "scope %s", path->scope->name));
}

/* The program, the open scopes, the stack, and for a wait its call. */
static void add_time_use(struct builder *builder, const struct time_use *use) {
  struct flame_node *node =
      add_scopes(builder, add_program(builder, use->thread->image), use->path);
  if (use->stack)
    node = add_frames(builder, node, use->stack);
  else if (!use->call)
    node = child_of(builder, node, shared(builder, NOT_KNOWN));
  if (use->call)
    node = child_of(builder, node,
                    analysis_text(builder->analysis, "(waiting in %s%s%s)", use->call,
                                  use->lock ? " on " : "", use->lock ?: ""));
  as_leaf(builder, use, node);
  node->self[WEIGHT_CPU] += use->call ? 0 : use->time_ns;
  node->self[WEIGHT_WALL] += use->call ? use->waiting_ns : use->time_ns;
}

static void add_thread_times(struct builder *builder) {
  const struct analysis *analysis = builder->analysis;
  DICT_EACH(const struct time_use, use, analysis->time_uses)
    add_time_use(builder, use);
  DICT_EACH(const struct thread, thread, analysis->threads)
    if (thread->time && thread->time->rest_ns && thread->image->selected)
      as_leaf(builder, thread,
              child_of(builder, add_program(builder, thread->image),
                       shared(builder, thread->time->rest_name)))
          ->self[WEIGHT_WALL] += thread->time->rest_ns;
  child_of(builder, NULL, shared(builder, NOT_KNOWN))->self[WEIGHT_CPU] +=
      analysis->sampled.lost_ns + analysis->unsampled_ns;
}

static void build(struct builder builder, unsigned weights) {
  const struct analysis *analysis = builder.analysis;
  if (weights & ((1 << WEIGHT_WAIT) - 1))
    add_heap(&builder);
  if (weights & (1 << WEIGHT_WAIT | 1 << WEIGHT_IDLE))
    add_waits(&builder);
  if (weights & 1 << WEIGHT_TIME)
    DICT_EACH(const struct scope_path, path, analysis->scope_paths)
      if (scope_has_self(path->scope))
        as_leaf(&builder, path, add_path(&builder, path))->self[WEIGHT_TIME] += path->self_ns;
  if (analysis->has_sampling && weights & (1 << WEIGHT_CPU | 1 << WEIGHT_WALL))
    add_thread_times(&builder);
  map_free(&builder.labels);
}

void flame_build(struct dict *nodes, struct analysis *analysis, unsigned weights) {
  build((struct builder){nodes, .analysis = analysis}, weights);
}

void flame_build_with_leaves(struct dict *nodes, struct analysis *analysis, struct map *leaves) {
  build((struct builder){nodes, analysis, .leaves = leaves}, ~0u);
}

void flame_build_by_line(struct dict *nodes, struct analysis *analysis, unsigned weights) {
  build((struct builder){nodes, analysis, .by_line = true}, weights);
}
