#include "checks/access.h"

#include "base/text.h"
#include "state/ownership.h"

#define ALL_PRIVILEGES "select insert update delete truncate references trigger"

static const ingot_grant *find_grant(const ingot_grants *grants, const ingot_grant *wanted)
{
    for (size_t i = 0; i < grants->count; i++) {
        const ingot_grant *grant = grants->items[i];
        if (ingot_equal(grant->privilege, wanted->privilege) &&
            ingot_equal(grant->role, wanted->role) && ingot_equal(grant->column, wanted->column) &&
            ingot_equal(grant->grantor, wanted->grantor)) {
            return grant;
        }
    }
    return NULL;
}

static ingot_grants declared_grants(ingot_scope *scope, const node *model)
{
    ingot_grants grants = {0};
    for (size_t i = 0; i < model->grants.count; i++) {
        const ingot_grant *grant = model->grants.items[i];
        const ingot_names privileges = text_split(
            scope, ingot_equal(grant->privilege, "all") ? ALL_PRIVILEGES : grant->privilege, ' ');
        for (size_t j = 0; j < privileges.count; j++) {
            INGOT_PUSH(scope, grants,
                       INGOT_MAKE(scope, ingot_grant, .privilege = privileges.items[j],
                                  .role = grant->role));
        }
    }
    return grants;
}

/* Copies the relation's grants at full size, because an adapter of ABI 1.0 makes shorter
 * structs. */
static ingot_grants present_grants(ingot_scope *scope, const ingot_relation *relation)
{
    ingot_grants grants = {0};
    for (size_t i = 0; i < relation->grants.count; i++) {
        INGOT_PUSH(scope, grants, INGOT_CLONE(scope, ingot_grant, relation->grants.items[i]));
    }
    return grants;
}

static ingot_grants read_grants(ingot_scope *scope, const ingot_value *record, const char *key)
{
    const ingot_value *stored = ingot_get(record, key);
    ingot_grants grants = {0};
    for (size_t i = 0; stored != NULL && i < stored->items.count; i++) {
        const ingot_value *entry = stored->items.items[i];
        INGOT_PUSH(scope, grants,
                   INGOT_MAKE(scope, ingot_grant,
                              .privilege = ingot_get_text(entry, "privilege", NULL),
                              .role = ingot_get_text(entry, "role", NULL),
                              .column = ingot_get_text(entry, "column", NULL),
                              .grantable = ingot_get_boolean(entry, "grantable", false)));
    }
    return grants;
}

static void write_grants(ingot_scope *scope, ingot_value *record, const char *key,
                         const ingot_grants *grants)
{
    ingot_value *stored = ingot_new_value(scope, INGOT_SEQUENCE);
    for (size_t i = 0; i < grants->count; i++) {
        const ingot_grant *grant = grants->items[i];
        ingot_value *entry = ingot_new_value(scope, INGOT_MAPPING);
        ingot_put_text(scope, entry, "privilege", grant->privilege);
        ingot_put_text(scope, entry, "role", grant->role);
        ingot_put_text(scope, entry, "column", grant->column);
        ingot_put(scope, entry, "grantable",
                  grant->grantable ? ingot_new_boolean(scope, true) : NULL);
        INGOT_PUSH(scope, stored->items, entry);
    }
    ingot_put(scope, record, key, grants->count > 0 ? stored : NULL);
}

/* Revokes the present grants, and saves them under `withheld` to be given back later. A grant that
 * another role delegated is skipped: it is revoked with the grant that allowed it, and only its
 * grantor could give it back. */
static void withhold(ingot_scope *scope, const ingot_grants *present, ingot_value *record,
                     ingot_fittings *changes)
{
    ingot_grants withheld = read_grants(scope, record, "withheld");
    for (size_t i = 0; i < present->count; i++) {
        const ingot_grant *grant = present->items[i];
        if (grant->grantor == NULL) {
            INGOT_PUSH(scope, changes->revoke, grant);
        }
        if (grant->grantor == NULL && find_grant(&withheld, grant) == NULL) {
            INGOT_PUSH(scope, withheld, grant);
        }
    }
    write_grants(scope, record, "withheld", &withheld);
}

static void give_back(ingot_scope *scope, const node *model, const ingot_relation *relation,
                      ingot_value *record, ingot_fittings *changes)
{
    const ingot_grants withheld = read_grants(scope, record, "withheld");
    for (size_t i = 0; model->grants_mode != GRANTS_EXACT && i < withheld.count; i++) {
        const ingot_grant *grant = withheld.items[i];
        if (grant->column == NULL || ingot_find_column(&relation->columns, grant->column) != NULL) {
            INGOT_PUSH(scope, changes->grant, grant);
        }
    }
    ingot_put(scope, record, "withheld", NULL);
}

static void reconcile(ingot_scope *scope, const node *model, const ingot_grants *declared,
                      const ingot_grants *present, ingot_value *record, ingot_fittings *changes)
{
    const ingot_grants recorded = read_grants(scope, record, "grants");
    ingot_grants ours = {0};
    for (size_t i = 0; i < present->count; i++) {
        const ingot_grant *grant = present->items[i];
        const ingot_grant *own = find_grant(&recorded, grant);
        const bool revocable = model->grants_mode == GRANTS_EXACT ||
                               (model->grants_mode == GRANTS_MANAGED && own != NULL);
        if (revocable && find_grant(declared, grant) == NULL) {
            INGOT_PUSH(scope, changes->revoke, grant);
        } else if (own != NULL) {
            INGOT_PUSH(scope, ours, own);
        }
    }
    for (size_t i = 0; i < declared->count; i++) {
        const ingot_grant *grant = declared->items[i];
        if (find_grant(present, grant) == NULL && find_grant(&changes->grant, grant) == NULL) {
            INGOT_PUSH(scope, changes->grant, grant);
            INGOT_PUSH(scope, ours, grant);
        }
    }
    write_grants(scope, record, "grants", &ours);
}

/* Returns one declared grant for each role that is not known to be able to use the relation's
 * schema. */
static ingot_grants find_strangers(ingot_scope *scope, const ingot_grants *declared,
                                   const ingot_grants *present)
{
    ingot_grants strangers = {0};
    ingot_names roles = {0};
    for (size_t i = 0; i < declared->count; i++) {
        const ingot_grant *held = find_grant(present, declared->items[i]);
        const char *role = declared->items[i]->role != NULL ? declared->items[i]->role : "";
        if ((held == NULL || held->lacks_usage) && !ingot_contains(&roles, role)) {
            INGOT_PUSH(scope, roles, role);
            INGOT_PUSH(scope, strangers, declared->items[i]);
        }
    }
    return strangers;
}

static bool was_held(const ingot_grants *earlier, const ingot_grant *grant)
{
    ingot_grant to_all = *grant;
    to_all.role = NULL;
    return find_grant(earlier, grant) != NULL || find_grant(earlier, &to_all) != NULL;
}

/* Leaves in `*grants` those that were held earlier, and returns the others. */
static ingot_grants take_new(ingot_scope *scope, const ingot_grants *earlier, ingot_grants *grants)
{
    ingot_grants held = {0};
    ingot_grants others = {0};
    for (size_t i = 0; i < grants->count; i++) {
        ingot_grants *list = was_held(earlier, grants->items[i]) ? &held : &others;
        INGOT_PUSH(scope, *list, grants->items[i]);
    }
    *grants = held;
    return others;
}

bool access_diff(ingot_scope *scope, const node *model, const ingot_relation *relation,
                 const ingot_grants *earlier, ingot_value *record, ingot_fittings *changes)
{
    const ingot_grants declared = declared_grants(scope, model);
    ingot_grants present = present_grants(scope, relation);
    const ingot_grants strangers = find_strangers(scope, &declared, &present);
    if (ingot_get(record, "awaits_hooks") != NULL) {
        withhold(scope, &present, record, changes);
        return false;
    }
    if (earlier == NULL) {
        changes->usage = strangers;
        give_back(scope, model, relation, record, changes);
        reconcile(scope, model, &declared, &present, record, changes);
        return false;
    }
    if (!model->copy_grants) {
        const ingot_grants by_default = take_new(scope, earlier, &present);
        withhold(scope, &by_default, record, changes);
    }
    reconcile(scope, model, &declared, &present, record, changes);
    return take_new(scope, earlier, &changes->grant).count + strangers.count > 0 ||
           ingot_get(record, "withheld") != NULL;
}

static void wait_for(ingot_scope *scope, ingot_value *record, const ingot_names *models)
{
    ingot_put(scope, record, "awaits_hooks",
              models->count > 0 ? ingot_new_names(scope, models) : NULL);
}

static node_list list_writers(ingot_scope *scope, const compiled_project *compiled,
                              const node *model)
{
    node_list alone = {0};
    INGOT_PUSH(scope, alone, model);
    return (model->traits & INGOT_SHARES_DESTINATION) != 0
               ? ownership_list_writers(scope, compiled, model)
               : alone;
}

/* If the record awaits a name that none of the table's writers has, that model was renamed. Any
 * writer may be the renamed one, so the record then awaits all that have post-hooks. */
void access_note_hooks(ingot_scope *scope, const compiled_project *compiled, const node *model,
                       bool is_new, ingot_value *record)
{
    const ingot_names awaited = ingot_get_names(scope, record, "awaits_hooks");
    if ((!is_new && awaited.count == 0) ||
        (model->endpoint->adapter->capabilities & INGOT_CAN_GRANT) == 0) {
        return;
    }
    const node_list writers = list_writers(scope, compiled, model);
    size_t known = 0;
    for (size_t i = 0; i < writers.count; i++) {
        known += ingot_contains(&awaited, writers.items[i]->name);
    }
    ingot_names models = {0};
    for (size_t i = 0; i < writers.count; i++) {
        const node *writer = writers.items[i];
        if (writer->post_hooks.count > 0 &&
            (is_new || known < awaited.count || ingot_contains(&awaited, writer->name))) {
            INGOT_PUSH(scope, models, writer->name);
        }
    }
    wait_for(scope, record, &models);
    if (is_new) {
        ingot_put(scope, record, "withheld", NULL);
    }
}

const ingot_grants *access_limit(ingot_scope *scope, const compiled_project *compiled,
                                 const node *model, const ingot_relation *existing)
{
    const node_list writers = list_writers(scope, compiled, model);
    for (size_t i = 0; existing != NULL && i < writers.count; i++) {
        if (writers.items[i]->post_hooks.count > 0) {
            ingot_grants *earlier = INGOT_NEW(scope, ingot_grants);
            *earlier = present_grants(scope, existing);
            return earlier;
        }
    }
    return NULL;
}

bool access_waits_for(const node *model, const ingot_value *record)
{
    const ingot_value *awaited = ingot_get(record, "awaits_hooks");
    for (size_t i = 0; awaited != NULL && i < awaited->items.count; i++) {
        if (ingot_equal(awaited->items.items[i]->text, model->name)) {
            return true;
        }
    }
    return false;
}

void access_stop_waiting(ingot_scope *scope, const node *model, ingot_value *record)
{
    const ingot_names awaited = ingot_get_names(scope, record, "awaits_hooks");
    ingot_names others = {0};
    for (size_t i = 0; i < awaited.count; i++) {
        if (!ingot_equal(awaited.items[i], model->name)) {
            INGOT_PUSH(scope, others, awaited.items[i]);
        }
    }
    wait_for(scope, record, &others);
}

bool access_is_withheld(ingot_scope *scope, const compiled_project *compiled, const node *model,
                        const ingot_value *record)
{
    const node_list writers = list_writers(scope, compiled, model);
    bool withheld = ingot_get(record, "withheld") != NULL;
    for (size_t i = 0; i < writers.count; i++) {
        withheld |= writers.items[i]->grants.count > 0;
    }
    return withheld;
}
