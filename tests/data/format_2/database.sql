BEGIN TRANSACTION;
CREATE TABLE autotune_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT autotune_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "autotune_version" VALUES('0002');
CREATE TABLE declarations (
	problem_id VARCHAR(32) NOT NULL, 
	target TEXT NOT NULL, 
	run_id VARCHAR(32) NOT NULL, 
	space TEXT NOT NULL, 
	definition_id VARCHAR(32) NOT NULL, 
	target_id VARCHAR(32) NOT NULL, 
	precedence BIGINT NOT NULL, 
	PRIMARY KEY (problem_id, target, run_id), 
	FOREIGN KEY(problem_id) REFERENCES problems (id), 
	FOREIGN KEY(space) REFERENCES spaces (name), 
	FOREIGN KEY(definition_id) REFERENCES definitions (id), 
	FOREIGN KEY(target_id) REFERENCES targets (id)
);
INSERT INTO "declarations" VALUES('f7f526adf228bd10a532620e46f3cc62','box','c8c47b0911114b84bea37351ff9fba16','blur','aaa2fd2dc9412fff146feaa92f17d52f','8820b9183ffb303167fcb695b7a53917',1798220063845571339);
INSERT INTO "declarations" VALUES('c129b26306b12f9bd4d5256b1004382b','box','55fa820d52e048ca89459f4873c6a434','blur','6a3399eb52aa36d77d59c4e43c4b175c','8820b9183ffb303167fcb695b7a53917',1798220064251661602);
INSERT INTO "declarations" VALUES('a172057c4c4e4d777115d8b1365027ad','box','55fa820d52e048ca89459f4873c6a434','blur','6a3399eb52aa36d77d59c4e43c4b175c','8820b9183ffb303167fcb695b7a53917',1798220064251661602);
INSERT INTO "declarations" VALUES('302d915494593162e540a91a1b8b17f8','box','8e7aa827effa455c875ab268d0b0e0c4','copy','75463bb502f17f4054b860c53089a669','8820b9183ffb303167fcb695b7a53917',1798220065833361579);
INSERT INTO "declarations" VALUES('7692da590f5e0859dc71c9547a8d8ca4','box','b382ef51d2ae44408f2127b65522bd63','clocks','fdd5be0b562820b165a67b8d6e3e5dac','8820b9183ffb303167fcb695b7a53917',-1798220066136668980);
CREATE TABLE definitions (
	id VARCHAR(32) NOT NULL, 
	definition JSON NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "definitions" VALUES('aaa2fd2dc9412fff146feaa92f17d52f','{"unit": "", "problem": [["n", "int"]], "config": [["block", "int"], ["tile", "str"], ["split", "int"]], "parameters": {"block": [8, 16, 32], "tile": ["`[1, 2]`"], "split": [2, "`absent`"]}, "constraints": ["block < 16"], "listed": null, "baseline": {"block": 8, "tile": "`[1, 2]`"}, "model": null, "only_if": {"split": "block > 8"}}');
INSERT INTO "definitions" VALUES('6a3399eb52aa36d77d59c4e43c4b175c','{"unit": "", "problem": [["n", "int"]], "config": [["block", "int"], ["tile", "str"], ["split", "int"]], "parameters": {"block": [8, 16, 32], "tile": ["`[1, 2]`"], "split": [2, "`absent`"]}, "constraints": ["n % block == 0"], "listed": null, "baseline": {"block": 8, "tile": "`[1, 2]`"}, "model": null, "only_if": {"split": "block > 8"}}');
INSERT INTO "definitions" VALUES('75463bb502f17f4054b860c53089a669','{"unit": "", "problem": [], "config": [["warps", "int"]], "parameters": {"warps": ["`None`", 2, 4, 8]}, "constraints": [], "listed": null, "baseline": null, "model": null}');
INSERT INTO "definitions" VALUES('fdd5be0b562820b165a67b8d6e3e5dac','{"unit": "", "problem": [], "config": [["clock", "int"]]}');
CREATE TABLE problems (
	id VARCHAR(32) NOT NULL, 
	space TEXT NOT NULL, 
	problem TEXT NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(space) REFERENCES spaces (name)
);
INSERT INTO "problems" VALUES('f7f526adf228bd10a532620e46f3cc62','blur','{"n":24}');
INSERT INTO "problems" VALUES('a172057c4c4e4d777115d8b1365027ad','blur','{"n":48}');
INSERT INTO "problems" VALUES('c129b26306b12f9bd4d5256b1004382b','blur','{"n":64}');
INSERT INTO "problems" VALUES('302d915494593162e540a91a1b8b17f8','copy','{}');
INSERT INTO "problems" VALUES('7692da590f5e0859dc71c9547a8d8ca4','clocks','{}');
CREATE TABLE results (
	id VARCHAR(32) NOT NULL, 
	problem_id VARCHAR(32) NOT NULL, 
	target TEXT NOT NULL, 
	config TEXT NOT NULL, 
	key_hash BIGINT NOT NULL, 
	source_id VARCHAR(32) NOT NULL, 
	run_id VARCHAR(32) NOT NULL, 
	purpose TEXT NOT NULL, 
	status TEXT NOT NULL, 
	cost DOUBLE, 
	samples JSON, 
	facts JSON, 
	log TEXT, 
	created_at BIGINT NOT NULL, metrics JSON, series BIGINT, 
	PRIMARY KEY (id), 
	FOREIGN KEY(problem_id) REFERENCES problems (id), 
	FOREIGN KEY(source_id) REFERENCES sources (id), 
	FOREIGN KEY(run_id) REFERENCES runs (id)
);
INSERT INTO "results" VALUES('c66a4ab0c64c424d9187881d2602e2e7','f7f526adf228bd10a532620e46f3cc62','box','{"block":8,"tile":"`[1, 2]`"}',-2242320516952842610,'0d689dbf42197e62700ecf5f7f88454b','c8c47b0911114b84bea37351ff9fba16','search','ok',256.0,'[256.0, 256.0]',NULL,NULL,1798220063993003504,'{"time": {"samples": [256.0, 256.0], "unit": "us"}, "energy": {"samples": [8.0, 8.0], "unit": "J"}}',1798220063879973027);
INSERT INTO "results" VALUES('2d6640e4a0d744c99231b88f3ca8d672','c129b26306b12f9bd4d5256b1004382b','box','{"block":8,"tile":"`[1, 2]`"}',7440257660409991411,'5774a861f3690c2ea69127a4274c1151','55fa820d52e048ca89459f4873c6a434','search','ok',128.0,'[128.0, 128.0]',NULL,NULL,1798220064311867456,'{"time": {"samples": [128.0, 128.0], "unit": "us"}, "energy": {"samples": [8.0, 8.0], "unit": "J"}}',1798220064272927628);
INSERT INTO "results" VALUES('896eb92aa3d942a984a5d8d8e94c50c0','c129b26306b12f9bd4d5256b1004382b','box','{"block":16,"split":2,"tile":"`[1, 2]`"}',4713615380590562667,'5774a861f3690c2ea69127a4274c1151','55fa820d52e048ca89459f4873c6a434','search','ok',64.0,'[64.0, 64.0]',NULL,NULL,1798220064387945502,'{"time": {"samples": [64.0, 64.0], "unit": "us"}, "energy": {"samples": [16.0, 16.0], "unit": "J"}}',1798220064272927628);
INSERT INTO "results" VALUES('5d1dc5295d8c45dcae79e6842e01a635','c129b26306b12f9bd4d5256b1004382b','box','{"block":32,"split":2,"tile":"`[1, 2]`"}',-7831325222412901182,'5774a861f3690c2ea69127a4274c1151','55fa820d52e048ca89459f4873c6a434','search','ok',32.0,'[32.0, 32.0]',NULL,NULL,1798220064415934435,'{"time": {"samples": [32.0, 32.0], "unit": "us"}, "energy": {"samples": [32.0, 32.0], "unit": "J"}}',1798220064272927628);
INSERT INTO "results" VALUES('f45777b276004ede9882567fd10e8e60','a172057c4c4e4d777115d8b1365027ad','box','{"block":8,"tile":"`[1, 2]`"}',1738514887235509215,'5774a861f3690c2ea69127a4274c1151','55fa820d52e048ca89459f4873c6a434','search','ok',128.0,'[128.0, 128.0]',NULL,NULL,1798220064471914545,'{"time": {"samples": [128.0, 128.0], "unit": "us"}, "energy": {"samples": [8.0, 8.0], "unit": "J"}}',1798220064272927628);
INSERT INTO "results" VALUES('cff58de097734ba492b28721403db7f9','a172057c4c4e4d777115d8b1365027ad','box','{"block":16,"split":2,"tile":"`[1, 2]`"}',-2045272650389460545,'5774a861f3690c2ea69127a4274c1151','55fa820d52e048ca89459f4873c6a434','search','ok',64.0,'[64.0, 64.0]',NULL,NULL,1798220064555921670,'{"time": {"samples": [64.0, 64.0], "unit": "us"}, "energy": {"samples": [16.0, 16.0], "unit": "J"}}',1798220064272927628);
INSERT INTO "results" VALUES('df03c2c094514c21a7843f12b4f25858','c129b26306b12f9bd4d5256b1004382b','box','{"block":16,"split":2,"tile":"`[1, 2]`"}',4713615380590562667,'5774a861f3690c2ea69127a4274c1151','55fa820d52e048ca89459f4873c6a434','remeasure','ok',64.0,NULL,NULL,NULL,1798220064639983888,'{"time": {"samples": [64.0], "unit": "us"}, "energy": {"samples": [16.0], "unit": "J"}}',1798220064272927628);
INSERT INTO "results" VALUES('591ef8c83158485b880cd903f6cb19e1','c129b26306b12f9bd4d5256b1004382b','box','{"block":8,"tile":"`[1, 2]`"}',7440257660409991411,'5774a861f3690c2ea69127a4274c1151','55fa820d52e048ca89459f4873c6a434','remeasure','ok',128.0,NULL,NULL,NULL,1798220064659950447,'{"time": {"samples": [128.0], "unit": "us"}, "energy": {"samples": [8.0], "unit": "J"}}',1798220064272927628);
INSERT INTO "results" VALUES('950442f71e1c455aa416b69e644944d4','c129b26306b12f9bd4d5256b1004382b','box','{"block":8,"tile":"`[1, 2]`"}',7440257660409991411,'5774a861f3690c2ea69127a4274c1151','55fa820d52e048ca89459f4873c6a434','remeasure','ok',128.0,NULL,NULL,NULL,1798220064679142906,'{"time": {"samples": [128.0], "unit": "us"}, "energy": {"samples": [8.0], "unit": "J"}}',1798220064272927628);
INSERT INTO "results" VALUES('19ece1eb2c7e48189129f8bac4973a7f','c129b26306b12f9bd4d5256b1004382b','box','{"block":16,"split":2,"tile":"`[1, 2]`"}',4713615380590562667,'5774a861f3690c2ea69127a4274c1151','55fa820d52e048ca89459f4873c6a434','remeasure','ok',64.0,NULL,NULL,NULL,1798220064693808165,'{"time": {"samples": [64.0], "unit": "us"}, "energy": {"samples": [16.0], "unit": "J"}}',1798220064272927628);
INSERT INTO "results" VALUES('2a9a77631f6e4522b5bd5b0afdf3a6ce','c129b26306b12f9bd4d5256b1004382b','box','{"block":16,"split":2,"tile":"`[1, 2]`"}',4713615380590562667,'5774a861f3690c2ea69127a4274c1151','55fa820d52e048ca89459f4873c6a434','remeasure','ok',64.0,NULL,NULL,NULL,1798220064725945236,'{"time": {"samples": [64.0], "unit": "us"}, "energy": {"samples": [16.0], "unit": "J"}}',1798220064272927628);
INSERT INTO "results" VALUES('452a2671401649a99f6d56994ef99dea','c129b26306b12f9bd4d5256b1004382b','box','{"block":8,"tile":"`[1, 2]`"}',7440257660409991411,'5774a861f3690c2ea69127a4274c1151','55fa820d52e048ca89459f4873c6a434','remeasure','ok',128.0,NULL,NULL,NULL,1798220064741755232,'{"time": {"samples": [128.0], "unit": "us"}, "energy": {"samples": [8.0], "unit": "J"}}',1798220064272927628);
INSERT INTO "results" VALUES('73b3910140b64684bf714ca32bb74044','c129b26306b12f9bd4d5256b1004382b','box','{"block":16,"split":2,"tile":"`[1, 2]`"}',4713615380590562667,'5774a861f3690c2ea69127a4274c1151','55fa820d52e048ca89459f4873c6a434','remeasure','ok',64.0,NULL,NULL,NULL,1798220064799926050,'{"time": {"samples": [64.0], "unit": "us"}, "energy": {"samples": [16.0], "unit": "J"}}',1798220064272927628);
INSERT INTO "results" VALUES('298812f72c34488da7ce568516e98dc6','c129b26306b12f9bd4d5256b1004382b','box','{"block":16,"split":2,"tile":"`[1, 2]`"}',4713615380590562667,'5774a861f3690c2ea69127a4274c1151','55fa820d52e048ca89459f4873c6a434','remeasure','ok',64.0,NULL,NULL,NULL,1798220064826104188,'{"time": {"samples": [64.0], "unit": "us"}, "energy": {"samples": [16.0], "unit": "J"}}',1798220064272927628);
INSERT INTO "results" VALUES('640c74cf169347d89064c9304dc94828','a172057c4c4e4d777115d8b1365027ad','box','{"block":16,"split":2,"tile":"`[1, 2]`"}',-2045272650389460545,'5774a861f3690c2ea69127a4274c1151','55fa820d52e048ca89459f4873c6a434','remeasure','ok',64.0,NULL,NULL,NULL,1798220064889558593,'{"time": {"samples": [64.0], "unit": "us"}, "energy": {"samples": [16.0], "unit": "J"}}',1798220064272927628);
INSERT INTO "results" VALUES('9acbc32b31c34919a43b0154e1435abf','a172057c4c4e4d777115d8b1365027ad','box','{"block":8,"tile":"`[1, 2]`"}',1738514887235509215,'5774a861f3690c2ea69127a4274c1151','55fa820d52e048ca89459f4873c6a434','remeasure','ok',128.0,NULL,NULL,NULL,1798220064907856755,'{"time": {"samples": [128.0], "unit": "us"}, "energy": {"samples": [8.0], "unit": "J"}}',1798220064272927628);
INSERT INTO "results" VALUES('1cef1cae67a941559eeec5b493b97711','a172057c4c4e4d777115d8b1365027ad','box','{"block":8,"tile":"`[1, 2]`"}',1738514887235509215,'5774a861f3690c2ea69127a4274c1151','55fa820d52e048ca89459f4873c6a434','remeasure','ok',128.0,NULL,NULL,NULL,1798220064947842293,'{"time": {"samples": [128.0], "unit": "us"}, "energy": {"samples": [8.0], "unit": "J"}}',1798220064272927628);
INSERT INTO "results" VALUES('96583a7d18a84057bd624f99a4dfc2ad','a172057c4c4e4d777115d8b1365027ad','box','{"block":16,"split":2,"tile":"`[1, 2]`"}',-2045272650389460545,'5774a861f3690c2ea69127a4274c1151','55fa820d52e048ca89459f4873c6a434','remeasure','ok',64.0,NULL,NULL,NULL,1798220064961573581,'{"time": {"samples": [64.0], "unit": "us"}, "energy": {"samples": [16.0], "unit": "J"}}',1798220064272927628);
INSERT INTO "results" VALUES('e81ecc2674f94d4cad5b57b6167d3c80','a172057c4c4e4d777115d8b1365027ad','box','{"block":16,"split":2,"tile":"`[1, 2]`"}',-2045272650389460545,'5774a861f3690c2ea69127a4274c1151','55fa820d52e048ca89459f4873c6a434','remeasure','ok',64.0,NULL,NULL,NULL,1798220064987955200,'{"time": {"samples": [64.0], "unit": "us"}, "energy": {"samples": [16.0], "unit": "J"}}',1798220064272927628);
INSERT INTO "results" VALUES('d77ac1ccfcd24e289a497b05b075cf5f','a172057c4c4e4d777115d8b1365027ad','box','{"block":8,"tile":"`[1, 2]`"}',1738514887235509215,'5774a861f3690c2ea69127a4274c1151','55fa820d52e048ca89459f4873c6a434','remeasure','ok',128.0,NULL,NULL,NULL,1798220065013563709,'{"time": {"samples": [128.0], "unit": "us"}, "energy": {"samples": [8.0], "unit": "J"}}',1798220064272927628);
INSERT INTO "results" VALUES('31295ebaaf374680b1009624181222ac','a172057c4c4e4d777115d8b1365027ad','box','{"block":16,"split":2,"tile":"`[1, 2]`"}',-2045272650389460545,'5774a861f3690c2ea69127a4274c1151','55fa820d52e048ca89459f4873c6a434','remeasure','ok',64.0,NULL,NULL,NULL,1798220065039926212,'{"time": {"samples": [64.0], "unit": "us"}, "energy": {"samples": [16.0], "unit": "J"}}',1798220064272927628);
INSERT INTO "results" VALUES('54e570574f624ea582e914fa46698fa9','a172057c4c4e4d777115d8b1365027ad','box','{"block":16,"split":2,"tile":"`[1, 2]`"}',-2045272650389460545,'5774a861f3690c2ea69127a4274c1151','55fa820d52e048ca89459f4873c6a434','remeasure','ok',64.0,NULL,NULL,NULL,1798220065075862428,'{"time": {"samples": [64.0], "unit": "us"}, "energy": {"samples": [16.0], "unit": "J"}}',1798220064272927628);
INSERT INTO "results" VALUES('19a8f3d9e3c34a49be77758e27ff32eb','302d915494593162e540a91a1b8b17f8','box','{"warps":2}',6168226074270722313,'60135d853755bd4fdeb91464eb4afd85','8e7aa827effa455c875ab268d0b0e0c4','search','ok',2.0,NULL,NULL,NULL,1798220065857591774,NULL,1798220065836190944);
INSERT INTO "results" VALUES('c17393ee0c4e49318e4f55ef5ab45da5','302d915494593162e540a91a1b8b17f8','box','{"warps":4}',8895135732167650704,'60135d853755bd4fdeb91464eb4afd85','8e7aa827effa455c875ab268d0b0e0c4','search','ok',4.0,NULL,NULL,NULL,1798220065871706581,NULL,1798220065836190944);
INSERT INTO "results" VALUES('6731e5bfd9b64461ac75daac189ee898','302d915494593162e540a91a1b8b17f8','box','{"warps":"`None`"}',8571192184129634663,'60135d853755bd4fdeb91464eb4afd85','8e7aa827effa455c875ab268d0b0e0c4','search','ok',1.0,NULL,NULL,NULL,1798220065873779728,NULL,1798220065836190944);
INSERT INTO "results" VALUES('86e10f828bf94a13a88d3f991b873729','302d915494593162e540a91a1b8b17f8','box','{"warps":8}',-5950814239647319739,'60135d853755bd4fdeb91464eb4afd85','8e7aa827effa455c875ab268d0b0e0c4','search','failed',NULL,NULL,NULL,'AssertionError: too many warps
  File "copy.py", line 9, in rate
    assert config["warps"] != 8, "too many warps"
           ^^^^^^^^^^^^^^^^^^^^',1798220065884466728,NULL,1798220065836190944);
INSERT INTO "results" VALUES('82ad818e4ee811bd56f2f98013ffda86','7692da590f5e0859dc71c9547a8d8ca4','box','{"clock":900}',-2131028954162497690,'3aeb27310d43eeefd074a1edc7dd8fe5','b382ef51d2ae44408f2127b65522bd63','import','ok',0.12,NULL,NULL,NULL,1798220066121752810,'{"time": {"samples": [2.0], "unit": "ms"}, "energy": {"samples": [0.12], "unit": "J"}}',NULL);
INSERT INTO "results" VALUES('3d3eb07a0824f22056567ad868db7fac','7692da590f5e0859dc71c9547a8d8ca4','box','{"clock":1400}',6040969749908074751,'3aeb27310d43eeefd074a1edc7dd8fe5','b382ef51d2ae44408f2127b65522bd63','import','ok',0.31,NULL,NULL,NULL,1798220066122075265,'{"time": {"samples": [1.2], "unit": "ms"}, "energy": {"samples": [0.31], "unit": "J"}}',NULL);
CREATE TABLE rule_tables (
	id VARCHAR(32) NOT NULL, 
	space TEXT NOT NULL, 
	target TEXT NOT NULL, 
	source_ids JSON NOT NULL, 
	content JSON NOT NULL, 
	created_at BIGINT NOT NULL, objective TEXT, 
	PRIMARY KEY (id), 
	FOREIGN KEY(space) REFERENCES spaces (name)
);
INSERT INTO "rule_tables" VALUES('14ab0527ae7e43c1a9fade110274b6e8','blur','box','["0d689dbf42197e62700ecf5f7f88454b"]','{"format_version": 1, "kind": "rules", "space": "blur", "target": "box", "evidence": "measured", "sources": ["command"], "validated": true, "problem_columns": [{"name": "n", "type": "int", "default": null}], "config_columns": [{"name": "block", "type": "int", "default": ""}, {"name": "tile", "type": "str", "default": ""}, {"name": "split", "type": "int", "default": ""}], "fitted_problems": 1, "fitted_ranges": {"n": [24, 24]}, "fitted_quality": 1.0, "held_out": null, "left_out": "problems", "reach": "near", "share_beyond": null, "rules": []}',1798220064061493572,'{"name": "time", "direction": "minimize", "bounds": ["energy <= 20"]}');
INSERT INTO "rule_tables" VALUES('245571a6537848918079236035d8d72a','blur','box','["5774a861f3690c2ea69127a4274c1151"]','{"format_version": 1, "kind": "rules", "space": "blur", "target": "box", "evidence": "measured", "sources": ["command"], "validated": true, "problem_columns": [{"name": "n", "type": "int", "default": null}], "config_columns": [{"name": "block", "type": "int", "default": ""}, {"name": "tile", "type": "str", "default": ""}, {"name": "split", "type": "int", "default": ""}], "fitted_problems": 2, "fitted_ranges": {"n": [48, 64]}, "fitted_quality": 1.0, "held_out": {"problems": 2, "geometric_mean": 0.5, "fifth_percentile": 0.5, "worst": 0.5, "worst_problem": {"n": 48}, "failed": 0, "unmeasured": 0, "where_measured": 0.5, "speedup": 1.0, "slower_count": 0, "slower": [], "much_slower_count": 0, "baseline_count": 2}, "left_out": "problems", "reach": "near", "share_beyond": null, "rules": [{"when": "n >= 48 and n <= 64 and n % 16 == 0", "config": {"block": 16, "tile": [1, 2], "split": 2}, "python": {"tile": "[1, 2]"}}]}',1798220065686579763,'{"name": "time", "direction": "minimize", "bounds": ["energy <= 20"]}');
CREATE TABLE run_problems (
	run_id VARCHAR(32) NOT NULL, 
	problem_id VARCHAR(32) NOT NULL, 
	name TEXT NOT NULL, 
	weight DOUBLE NOT NULL, 
	PRIMARY KEY (run_id, problem_id), 
	FOREIGN KEY(run_id) REFERENCES runs (id), 
	FOREIGN KEY(problem_id) REFERENCES problems (id)
);
INSERT INTO "run_problems" VALUES('c8c47b0911114b84bea37351ff9fba16','f7f526adf228bd10a532620e46f3cc62','',1.0);
INSERT INTO "run_problems" VALUES('55fa820d52e048ca89459f4873c6a434','c129b26306b12f9bd4d5256b1004382b','large',3.0);
INSERT INTO "run_problems" VALUES('55fa820d52e048ca89459f4873c6a434','a172057c4c4e4d777115d8b1365027ad','',1.0);
INSERT INTO "run_problems" VALUES('8e7aa827effa455c875ab268d0b0e0c4','302d915494593162e540a91a1b8b17f8','',1.0);
CREATE TABLE runs (
	id VARCHAR(32) NOT NULL, 
	space TEXT NOT NULL, 
	target TEXT NOT NULL, 
	target_id VARCHAR(32) NOT NULL, 
	source_id VARCHAR(32) NOT NULL, 
	name TEXT NOT NULL, 
	settings JSON NOT NULL, 
	started_at BIGINT NOT NULL, 
	finished_at BIGINT, objective TEXT, 
	PRIMARY KEY (id), 
	FOREIGN KEY(space) REFERENCES spaces (name), 
	FOREIGN KEY(target_id) REFERENCES targets (id), 
	FOREIGN KEY(source_id) REFERENCES sources (id)
);
INSERT INTO "runs" VALUES('c8c47b0911114b84bea37351ff9fba16','blur','box','8820b9183ffb303167fcb695b7a53917','0d689dbf42197e62700ecf5f7f88454b','old','{"budget": 32, "total": null, "time_limit": null, "seed": 0, "sampler": "guided", "batch": 1, "options": {}, "heuristic": "baseline"}',1798220063835788064,1798220064084661164,'{"name": "time", "direction": "minimize", "bounds": ["energy <= 20"]}');
INSERT INTO "runs" VALUES('55fa820d52e048ca89459f4873c6a434','blur','box','8820b9183ffb303167fcb695b7a53917','5774a861f3690c2ea69127a4274c1151','blur','{"budget": 32, "total": null, "time_limit": null, "seed": 0, "sampler": "guided", "batch": 1, "options": {}, "heuristic": "baseline"}',1798220064222766670,1798220065700668612,'{"name": "time", "direction": "minimize", "bounds": ["energy <= 20"]}');
INSERT INTO "runs" VALUES('8e7aa827effa455c875ab268d0b0e0c4','copy','box','8820b9183ffb303167fcb695b7a53917','60135d853755bd4fdeb91464eb4afd85','copy','{"budget": null, "total": null, "time_limit": null, "seed": 0, "sampler": "guided", "batch": null}',1798220065832426395,1798220065901953447,'{"name": "throughput", "direction": "maximize", "bounds": []}');
INSERT INTO "runs" VALUES('b382ef51d2ae44408f2127b65522bd63','clocks','box','8820b9183ffb303167fcb695b7a53917','3aeb27310d43eeefd074a1edc7dd8fe5','clocks.csv','{}',1798220066139273344,1798220066139273344,'{"name": "energy", "direction": "minimize", "bounds": []}');
CREATE TABLE source_metrics (
	source_id VARCHAR(32) NOT NULL, 
	name TEXT NOT NULL, 
	unit TEXT NOT NULL, 
	PRIMARY KEY (source_id, name), 
	FOREIGN KEY(source_id) REFERENCES sources (id)
);
INSERT INTO "source_metrics" VALUES('0d689dbf42197e62700ecf5f7f88454b','energy','J');
INSERT INTO "source_metrics" VALUES('0d689dbf42197e62700ecf5f7f88454b','time','us');
INSERT INTO "source_metrics" VALUES('5774a861f3690c2ea69127a4274c1151','energy','J');
INSERT INTO "source_metrics" VALUES('5774a861f3690c2ea69127a4274c1151','time','us');
INSERT INTO "source_metrics" VALUES('3aeb27310d43eeefd074a1edc7dd8fe5','energy','J');
INSERT INTO "source_metrics" VALUES('3aeb27310d43eeefd074a1edc7dd8fe5','time','ms');
CREATE TABLE source_state (
	source_id VARCHAR(32) NOT NULL, 
	part TEXT NOT NULL, 
	PRIMARY KEY (source_id, part), 
	FOREIGN KEY(source_id) REFERENCES sources (id)
);
INSERT INTO "source_state" VALUES('60135d853755bd4fdeb91464eb4afd85','calls');
CREATE TABLE sources (
	id VARCHAR(32) NOT NULL, 
	kind TEXT NOT NULL, 
	name TEXT NOT NULL, 
	trust INTEGER NOT NULL, 
	identity JSON NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "sources" VALUES('0d689dbf42197e62700ecf5f7f88454b','command','command',40,'{"command": ["sh", "blur.sh", "{block}"], "build": [], "check": [], "env": {}, "cost": {"time": "time (\\d+)", "energy": "energy (\\d+)"}, "cost_key": "", "target": {}, "gives": "us", "unit": "us", "units": {"energy": "J"}, "version": "", "watch": {}, "runs": {"blur.sh": "2529eb81698d85e0"}, "values": {}, "inputs": {}}');
INSERT INTO "sources" VALUES('5774a861f3690c2ea69127a4274c1151','command','command',40,'{"command": ["sh", "blur.sh", "{block}"], "build": [], "check": [], "env": {}, "cost": {"time": "time (\\d+)", "energy": "energy (\\d+)"}, "cost_key": "", "target": {}, "gives": "us", "unit": "us", "units": {"energy": "J"}, "version": "", "watch": {}, "runs": {"blur.sh": "cbc9d441979ec735"}, "values": {}, "inputs": {}}');
INSERT INTO "sources" VALUES('60135d853755bd4fdeb91464eb4afd85','function','function',40,'{"function": "rate", "code": "2954061a3855572373dddd5dce6544b61cba45dd363eeff2a753e463a2a6fbc6", "gives": "GB/s", "unit": "GB/s", "version": "", "watch": {}, "runs": {"the function": "bf9af4a877ef7793"}, "values": {"calls": "71857576257465c7"}, "inputs": {}}');
INSERT INTO "sources" VALUES('3aeb27310d43eeefd074a1edc7dd8fe5','import','import',40,'{"unit": "J"}');
CREATE TABLE spaces (
	name TEXT NOT NULL, 
	definition JSON NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "spaces" VALUES('blur','{"unit": "", "problem": [["n", "int"]], "config": [["block", "int"], ["tile", "str"], ["split", "int"]], "parameters": {"block": [8, 16, 32], "tile": ["`[1, 2]`"], "split": [2, "`absent`"]}, "constraints": ["n % block == 0"], "listed": null, "baseline": {"block": 8, "tile": "`[1, 2]`"}, "model": null, "only_if": {"split": "block > 8"}, "earlier_problems": []}');
INSERT INTO "spaces" VALUES('copy','{"unit": "", "problem": [], "config": [["warps", "int"]], "parameters": {"warps": ["`None`", 2, 4, 8]}, "constraints": [], "listed": null, "baseline": null, "model": null}');
INSERT INTO "spaces" VALUES('clocks','{"unit": "", "problem": [], "config": [["clock", "int"]]}');
CREATE TABLE targets (
	id VARCHAR(32) NOT NULL, 
	name TEXT NOT NULL, 
	fields JSON NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "targets" VALUES('8820b9183ffb303167fcb695b7a53917','box','{}');
CREATE INDEX problems_by_space ON problems (space);
CREATE INDEX runs_by_target ON runs (space, target, started_at);
CREATE INDEX results_by_key ON results (problem_id, target, source_id, cost);
CREATE INDEX results_by_hash ON results (key_hash);
CREATE INDEX rule_tables_by_target ON rule_tables (space, target, created_at);
CREATE INDEX declarations_by_target ON declarations (space, target, precedence);
COMMIT;
