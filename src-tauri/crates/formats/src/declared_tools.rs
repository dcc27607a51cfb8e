//! The tools that a request declares to a model, in one shape.

use rastro_model::Json;
use rastro_model::message::remembered;
use rastro_model::object::{Object, Raw, first_of};

const SCHEMA: &[&str] = &["parameters", "input_schema", "inputSchema", "parameters_json_schema"];

/// `[{name, parameters}]`, from a list in any provider's or SDK's dialect. Nothing if it declares none.
pub fn declared(list: Json<'_>) -> Option<Raw> {
    let write = || {
        let tools: Vec<_> = list.items().flat_map(tools_in).collect();
        (!tools.is_empty()).then(|| tools.iter().map(|tool| tool.json().raw()).collect::<Vec<_>>().join(","))
    };
    remembered(list, "tools", write).map(|tools| Raw::list(&[tools]))
}

fn tools_in(item: Json<'_>) -> Vec<Object> {
    let item = Raw::unpacked(item.path(&["tool", "json_schema"]).unwrap_or(item));
    let item = item.json();
    if let Some(group) = first_of(item, &["function_declarations", "functionDeclarations"]) {
        return group.items().filter(|inner| inner.is_object()).flat_map(tools_in).collect();
    }
    let tool = first_of(item, &["function", "toolSpec"]).unwrap_or(item);
    // A provider's own tool, such as a web search, has only a type.
    let name = first_of(tool, &["name", "type"]).unwrap_or(tool).as_str();
    let schema = first_of(tool, SCHEMA).map(|schema| Raw::unpacked(schema.get("json").unwrap_or(schema)));
    name.map(|name| Object::default().with("name", name).with("parameters", schema)).into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_dialect_declares_the_same_tool() {
        for list in [
            r#"[{"type":"function","function":{"name":"f","parameters":{"type":"object"}}}]"#,
            r#"[{"name":"f","input_schema":{"type":"object"}}]"#,
            r#"["{\"type\":\"function\",\"name\":\"f\",\"inputSchema\":{\"type\":\"object\"}}"]"#,
            r#"[{"tool":{"json_schema":"{\"function\":{\"name\":\"f\",\"parameters\":{\"type\":\"object\"}}}"}}]"#,
            r#"[{"functionDeclarations":[{"name":"f","parameters":{"type":"object"}}]}]"#,
        ] {
            let tools = declared(Json::parse(list).unwrap()).unwrap();
            assert_eq!(tools.json().raw(), r#"[{"name":"f","parameters":{"type":"object"}}]"#, "{list}");
        }
    }
}
