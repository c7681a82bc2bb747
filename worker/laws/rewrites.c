/* The transformations. Each changes one step or two adjacent ones, and keeps every register. */
#include "worker/laws/law.h"

/* A transformation may have several results at one step, which `choice` numbers. */
enum { MOST_CHOICES = 2 };

static bool make_atomic(small_test_step *step, unsigned choice)
{
    if (!step_is_access(step) || step->order != AS_PLAIN)
        return false;
    step->order = AS_RELAXED;
    step->scope = choice ? FOR_WORK_GROUP : FOR_DEVICE;
    return true;
}

/* Goes to the next stronger order only, since repeating that reaches all the others. */
static bool strengthen(small_test_step *step, unsigned choice)
{
    step_order order = step->order;
    if (order == AS_PLAIN || order == AS_SEQ_CST || (choice && order != AS_RELAXED))
        return false;
    if (order == AS_RELAXED)
        step->order = choice ? AS_RELEASE : AS_ACQUIRE;
    else
        step->order = order != AS_ACQ_REL && step_takes_order(step->kind, AS_ACQ_REL) ? AS_ACQ_REL
                                                                                      : AS_SEQ_CST;
    return step_takes_order(step->kind, step->order);
}

static bool widen(small_test_step *step)
{
    if (!step_has_scope(step) || step->scope == FOR_ALL_DEVICES)
        return false;
    step->scope = step->scope == FOR_WORK_GROUP ? FOR_DEVICE : FOR_ALL_DEVICES;
    return true;
}

static bool is_access_up_to(const small_test_step *step, step_order strongest)
{
    return step_is_access(step) && step->order <= strongest;
}

/* These leave out an update or fence that does both, since nothing may move across that. */
static bool acquires(const small_test_step *step)
{
    return step->order == AS_ACQUIRE || (step->kind == STEP_LOAD && step->order == AS_SEQ_CST);
}

static bool releases(const small_test_step *step)
{
    return step->order == AS_RELEASE || (step->kind == STEP_STORE && step->order == AS_SEQ_CST);
}

static bool may_swap(law_id law, const small_test_step *first, const small_test_step *second)
{
    bool sinks = is_access_up_to(first, AS_PLAIN);
    bool rises = is_access_up_to(second, AS_PLAIN);
    if ((step_is_access(first) && step_is_access(second) && first->location == second->location) ||
        (first->target && second->source == first->target))
        return false;
    switch (law) {
    case LAW_REORDER:
        return is_access_up_to(first, AS_RELAXED) && is_access_up_to(second, AS_RELAXED);
    case LAW_REORDER_PLAIN:
        return sinks && rises;
    case LAW_MOVE_IN:
        return (sinks && acquires(second)) || (releases(first) && rises);
    case LAW_MOVE_OUT:
        return (acquires(first) && rises) || (sinks && releases(second));
    default:
        return (sinks && second->kind == STEP_BARRIER) || (first->kind == STEP_BARRIER && rises);
    }
}

/* A barrier closes the branches before it, so a step that crossed it would change its guard. */
static bool is_guarded(const small_test_thread *thread, size_t index)
{
    while (index-- > 0 && thread->steps[index].kind != STEP_BARRIER)
        if (thread->steps[index].kind == STEP_IF)
            return true;
    return false;
}

static bool are_equal(const small_test_step *first, const small_test_step *second, step_kind kind)
{
    return first->kind == kind && second->kind == kind && first->location == second->location &&
           first->order == second->order && first->scope == second->scope;
}

static bool rewrite_pair(law_id law, small_test_thread *thread, size_t index)
{
    small_test_step first = thread->steps[index];
    small_test_step *second = &thread->steps[index + 1];
    if (law == LAW_REMOVE_LOAD && are_equal(&first, second, STEP_LOAD)) {
        *second = (small_test_step){STEP_COPY, .target = second->target, .source = first.target};
        return true;
    }
    if (law == LAW_REMOVE_STORE && are_equal(&first, second, STEP_STORE)) {
        small_test_remove(thread, index);
        return true;
    }
    if (law > LAW_CROSS_BARRIER || !may_swap(law, &first, second) ||
        (law == LAW_CROSS_BARRIER && is_guarded(thread, index)))
        return false;
    thread->steps[index] = *second;
    *second = first;
    return true;
}

static bool rewrite_at(law_id law, small_test_thread *thread, size_t index, unsigned choice)
{
    if (law == LAW_MONOTONE)
        return make_atomic(&thread->steps[index], choice);
    if (law == LAW_STRENGTHEN_ORDER)
        return strengthen(&thread->steps[index], choice);
    if (law == LAW_WIDEN_SCOPE)
        return choice == 0 && widen(&thread->steps[index]);
    return choice == 0 && index + 1 < thread->length && rewrite_pair(law, thread, index);
}

void law_rewrite(law_id law, const small_test *form, rewrite_taker *take, void *context)
{
    small_test rewritten = *form;
    for (size_t t = 0; t < form->thread_count; t++) {
        for (size_t i = 0; i < form->threads[t].length; i++) {
            for (unsigned choice = 0; choice < MOST_CHOICES; choice++) {
                if (rewrite_at(law, &rewritten.threads[t], i, choice) && !take(context, &rewritten))
                    return;
                rewritten.threads[t] = form->threads[t];
            }
        }
    }
}
