-- The axioms that make a diff's differences, so that a job's can be counted and filtered.
ALTER TABLE task_diffs ADD axioms text[] NOT NULL DEFAULT '{}';

UPDATE task_diffs SET axioms = ARRAY(
    SELECT DISTINCT axiom
    FROM documents, json_each(body -> 'only') side, json_array_elements(side.value) outcome,
         json_array_elements_text(outcome -> 'forbidden_by') axiom
    WHERE hash = document)
WHERE NOT same;
