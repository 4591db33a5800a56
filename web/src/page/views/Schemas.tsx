import { indented, isObject, parseExact, plain } from "../text/json";

/** Each tool's definition, from its JSON text. */
export function Schemas({ schemas }: { schemas: string[] }) {
  return (
    <div class="schemas">
      {schemas.map((schema, index) => {
        const definition = parseExact(schema);
        return (
          <details key={index} class="fold" open={schemas.length <= 3}>
            <summary>
              <code>{isObject(definition) && plain(definition.name)}</code>
            </summary>
            <div class="verbatim">{indented(schema)}</div>
          </details>
        );
      })}
    </div>
  );
}
