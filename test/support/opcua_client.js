// Reads and writes nodes with node-opcua: node opcua_client.js PORT SESSIONS_AS_JSON
const ua = require("node-opcua-client");

async function step(session, { read, write, type = "UInt16", value }) {
  if (read) {
    const found = (await session.read({ nodeId: `ns=2;s=${read}` })).value.value;
    return ArrayBuffer.isView(found) ? [...found] : found;
  }
  const arrayType = Array.isArray(value) ? ua.VariantArrayType.Array : ua.VariantArrayType.Scalar;
  const given = { value: { dataType: ua.DataType[type], arrayType, value } };
  const node = { nodeId: `ns=2;s=${write}`, attributeId: ua.AttributeIds.Value, value: given };
  return session.write(node).then((status) => status.name, (error) => error.message);
}

async function run({ steps, password, certificate, key }) {
  const secure = {
    securityMode: ua.MessageSecurityMode.SignAndEncrypt,
    securityPolicy: ua.SecurityPolicy.Basic256Sha256,
    certificateFile: certificate,
    privateKeyFile: key,
    applicationUri: "urn:test",
  };
  const options = { endpointMustExist: false, connectionStrategy: { maxRetry: 0 } };
  const client = ua.OPCUAClient.create({ ...options, ...(certificate ? secure : {}) });
  try {
    await client.connect(`opc.tcp://127.0.0.1:${process.argv[2]}`);
    const user = password && { type: ua.UserTokenType.UserName, userName: "admin", password };
    const session = await client.createSession(user);
    const results = [];
    for (const each of steps) results.push(await step(session, each));
    await session.close();
    return results;
  } catch (error) {
    return `error: ${error.message}`;
  } finally {
    await client.disconnect();
  }
}

(async () => {
  const results = [];
  for (const session of JSON.parse(process.argv[3])) results.push(await run(session));
  console.log(`\n${JSON.stringify(results)}`);
  process.exit(0);
})();
