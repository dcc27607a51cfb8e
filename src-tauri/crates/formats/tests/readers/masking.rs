//! Secrets go, and nothing else does.

use rastro_formats::{Links, Masker, Reader, ShortMarkers, markers_in, with_short_markers};
use rastro_model::Json;
use rastro_model::settings::Masking;
use serde_json::json;

use crate::library::Library;

const VALUE: &str = "made-up-v4lue-of-a-test";

fn masker(settings: Masking) -> Masker {
    Masker::new([7; 32], &settings).unwrap()
}

fn read(settings: Masking, event: serde_json::Value) -> (String, bool) {
    let mut library = Library::default();
    library.add(&mut Reader::new(masker(settings), Links::new()), 1, event.to_string().as_bytes()).unwrap();
    (library.events[0].json.clone(), library.events[0].held_secret)
}

fn with_args(args: serde_json::Value) -> serde_json::Value {
    json!({"run_id": "r", "type": "tool.requested", "at": "2026-03-02T10:00:00.000Z", "args": args})
}

/// The secret goes in plain text and at any depth of strings, and what is left raises no second alarm.
fn assert_masked(args: serde_json::Value, secret: &str) {
    let in_string = json!({"body": args.to_string()});
    let in_prose = json!(format!("sent {in_string} and"));
    for args in [args, json!(in_string.to_string()), in_string, in_prose] {
        let (json, held_secret) = read(Masking::default(), with_args(args));
        assert!(held_secret && !json.contains(secret) && json.contains("[masked:"), "{json}");
        let again = read(Masking::default(), serde_json::from_str(&json).unwrap());
        assert_eq!(again, (json, false));
    }
}

#[test]
fn only_secrets_that_look_live_are_listed() {
    let listed = |args| {
        let event: serde_json::Value = serde_json::from_str(&read(Masking::default(), with_args(args)).0).unwrap();
        event["live_secrets"].as_array().unwrap().len()
    };
    let live = ["amber", "field", "canoe", "31"].join("-");
    assert_eq!(listed(json!({"password": live, "again": format!("PASSWORD={live}"), "token": VALUE})), 1);
    assert_eq!(listed(json!({"password": VALUE})), 0);
}

#[test]
fn values_under_secret_keys_go() {
    let keys = "password DB_PASSWORD pAsSwOrD senha novaSenha client_secret accessToken X-Auth-Token Authorization \
                Set-Cookie api_key X-Api-Key openaiApiKey APIKEY private_key privateKey AWS_SECRET_ACCESS_KEY";
    for key in keys.split(' ') {
        assert_masked(json!({key: VALUE}), VALUE);
        assert_masked(json!(format!("run with {key}={VALUE} now")), VALUE);
    }
}

#[test]
fn pairs_lists_and_escaped_keys_go() {
    let masker = masker(Masking::default());
    for json in [
        r#"{"cookie":["a","VALUE"]}"#,
        r#"{"token":{"type":"bearer","value":"VALUE"},"cookie":{"session":"VALUE"}}"#,
        r#"{"p\u0061ssword":"VALUE"}"#,
        r#"[{"name":"Authorization","value":"VALUE"}]"#,
        r#"{"key":"db.password","value":{"stringValue":"VALUE"}}"#,
        r#"{"url":"mysql:\/\/root:VALUE@host"}"#,
    ] {
        let json = json.replace("VALUE", VALUE);
        let masked = masker.mask_json(Json::parse(&json).unwrap());
        assert!(!masked.contains(VALUE) && Json::parse(&masked).is_ok(), "{masked}");
    }
}

#[test]
fn secrets_inside_text_go() {
    for text in [
        "curl -H 'Authorization: Bearer VALUE' x",
        "Authorization: Basic VALUE",
        "redis://:VALUE@cache:6379",
        "https://example.com/?a=1&access_token=VALUE&b=2",
        "{'api_key': 'VALUE'}",
        "export TOKEN=\"VALUE\"",
        "db:\n  password: VALUE\n",
        "mysql --password=VALUE",
        "DB_PASSWORD=a(b,VALUE ./serve",
        "Cookie: theme=dark; session=VALUE",
        "cut {\"password\":\"VALUE",
    ] {
        assert_masked(json!(text.replace("VALUE", VALUE)), VALUE);
    }
    assert_masked(json!("Authorization: Bearer madeup"), "madeup");
    let body = "Ab1".repeat(12);
    let pem = ["-----BEGIN RSA PRIVATE", " KEY-----\n", &body, "\n-----END RSA PRIVATE", " KEY-----"].concat();
    let shapes = ["sk-", "sk-ant-api03-", "ghp_", "xoxb-", "AIza", "hf_", "sk_live_", "eyJhbGciOiJI.eyJzdWIiOiIx."];
    for secret in shapes.map(|prefix| format!("{prefix}{body}")).into_iter().chain([pem]) {
        assert_masked(json!(format!("found\n{secret} here")), &body);
    }
    assert_masked(json!(["AKIA", &"A1".repeat(8)].concat()), "A1A1");
}

#[test]
fn code_prose_and_placeholders_stay() {
    let keys = json!({"max_tokens": "9", "nextPageToken": "p2", "next_token": "n", "token_count": "x", "keyboard": "us",
        "resenha": "boa", "password": "", "token": 5, "secret": {"type": "string"}, "api_key": "${API_KEY}"});
    let texts = [
        "token = parse()",
        "let token=next_token();",
        "connect(password=password, token=self.token)",
        "if token == other",
        "token=0 TOKEN=$(cat file) KEY_SECRET=<your secret>",
        "password: string;",
        "token: Option<String>,",
        "password = input(\"Password: \")\nprint(\"x\")",
        "const apiKey = process.env.API_KEY",
        "export API_KEY=$API_KEY OPENAI_API_KEY=your-key-here TOKEN=<token> SECRET=*** PASSWORD=",
        "Authorization: Bearer $TOKEN, or Bearer ACCESS_TOKEN, for bearer authentication",
        "Reset your password: the bearer of bad news",
        "Unexpected token: identifier",
        "postgres://app:${PASSWORD}@db and http://localhost:8080/a@b",
        "task-management-and-planning-notes, sk-learn-model-selection-notes",
        "someone@example.com",
    ];
    for args in texts.map(|text| json!(text)).into_iter().chain([keys]) {
        let event = with_args(args);
        assert_eq!(read(Masking::default(), event.clone()), (event.to_string(), false));
    }
}

#[test]
fn markers_follow_the_value_and_the_salt() {
    let text = format!("TOKEN={VALUE} Bearer {VALUE} TOKEN=other");
    let masked = masker(Masking::default()).mask_text(&text).into_owned();
    let markers: Vec<_> = masked.split('[').skip(1).map(|rest| &rest[..17]).collect();
    assert!(markers[0] == markers[1] && markers[0] != markers[2], "{masked}");
    assert_ne!(Masker::new([8; 32], &Masking::default()).unwrap().mask_text(&text), masked);
}

#[test]
fn personal_data_and_patterns_go_on_request_and_are_no_secrets() {
    let settings = Masking { personal: true, patterns: vec![r"ACME-\d+|masked|2026".into()], drop_prompts: false };
    let text = "a@example.com 4111 1111 1111 1111 529.982.247-25 52998224725 ACME-12; 4111111111111112 1772445600000";
    let (json, held_secret) = read(settings.clone(), with_args(json!(text)));
    let kinds: Vec<_> = json.split("[masked:").skip(1).map(|rest| rest.split(':').next().unwrap()).collect();
    assert_eq!((kinds, held_secret), (vec!["email", "card", "cpf", "cpf", "custom"], false));
    assert!(json.contains("; 4111111111111112 1772445600000"));
    assert_eq!(read(settings, serde_json::from_str(&json).unwrap()).0, json);
    assert!(Masker::new([0; 32], &Masking { patterns: vec!["(".into()], ..Masking::default() }).is_err());
}

#[test]
fn prompts_can_be_left_out() {
    let event = json!({"run_id": "r", "type": "model.succeeded", "at": "2026-03-02T10:00:00.000Z", "input": "private",
        "output": "private", "reasoning": "private", "meta": {"a": "private"}, "usage": {"input_tokens": 3}});
    let (json, held_secret) = read(Masking { drop_prompts: true, ..Masking::default() }, event);
    assert!(!json.contains("private") && json.contains("input_tokens") && !held_secret, "{json}");
}

#[test]
fn warnings_are_masked() {
    let library = Library::of(format!("{{\"type\":\"a\",\"at\":1}}\n{{\"type\":\"a\",\"at\":\"TOKEN={VALUE}\"}}"));
    assert!(library.warnings[0].1.contains("TOKEN=[masked:token:"), "{:?}", library.warnings);
}

#[test]
fn values_after_flags_go() {
    for command in [
        "tool --password VALUE run",
        "tool --db-password 'VALUE'",
        "tool --token \"VALUE\" --verbose",
        "gpg --passphrase VALUE -d a.gpg",
        "curl -s 'https://example.com/?a=1&b=2' -u name:VALUE",
        "curl --user=\"name:VALUE\" https://example.com",
        "sshpass -p VALUE ssh host",
        "docker login -u name -p VALUE example.com",
        "mysqldump -u root -pVALUE shop",
    ] {
        assert_masked(json!(command.replace("VALUE", VALUE)), VALUE);
    }
    let masker = masker(Masking::default());
    assert!(!masker.mask_text(&format!("tool --api-key \\\n  {VALUE}")).contains(VALUE));
    for words in [
        json!(["tool", "--token", VALUE]),
        json!(["mysql", format!("-p{VALUE}")]),
        json!(["curl", "-u", format!("name:{VALUE}")]),
    ] {
        assert!(!masker.mask_json(Json::trusted(&words.to_string())).contains(VALUE), "{words}");
    }
}

#[test]
fn harmless_flags_and_words_about_flags_stay() {
    for text in [
        "docker run -p 8080:80 -u 1000:1000 image",
        "curl https://example.com && docker exec -u 1000:1000 box id",
        "docker login example.com; mkdir -p out",
        "mysql -u root -p shop",
        "psql --no-password shop",
        "docker login --password-stdin example.com",
        "tool --token $TOKEN --max-tokens 100 --password --verbose",
        "--api-key API_KEY  the key; pass --token to log in",
        "sort --key 2 file",
    ] {
        assert_eq!(masker(Masking::default()).mask_text(text), text);
    }
}

#[test]
fn values_do_not_share_a_marker_and_a_short_one_keeps_to_its_first() {
    let masker = masker(Masking { personal: true, ..Masking::default() });
    let mask_all = |masker: &Masker| {
        (0..2000).map(|n| masker.mask_text(&format!("p{n}@example.com")).into_owned()).collect::<Vec<_>>()
    };
    let distinct = |markers: &[String]| markers.iter().collect::<std::collections::HashSet<_>>().len();
    let released: Vec<_> = mask_all(&masker).iter().map(|marker| with_short_markers(marker)).collect();
    assert!(distinct(&mask_all(&masker)) == 2000 && distinct(&released) < 2000);

    let short = std::sync::Arc::new(ShortMarkers::default());
    short.extend(
        markers_in(&released.concat()).map(|(kind, digits)| (ShortMarkers::name_of(kind, digits).unwrap(), None)),
    );
    let now = mask_all(&masker.keeping(short));
    assert_eq!(distinct(&now), 2000);
    assert_eq!(now.iter().zip(&released).filter(|(now, then)| now == then).count(), distinct(&released));
}
